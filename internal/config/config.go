// Package config turns the command line, the environment and Spark's own settings into one checked Config.
package config

import (
	"errors"
	"log/slog"
	"net/netip"
	"regexp"
	"runtime/debug"
	"slices"
	"time"
)

// ErrDone means that Parse printed the help or the version, and nothing is left to do.
var ErrDone = errors.New("done")

// Version is set by the linker in a release, and otherwise comes from the build's own record.
var Version string

func init() {
	if Version != "" {
		return
	}
	Version = "(devel)"
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		Version = info.Main.Version
	}
}

// The values of Config.Command.
const (
	Serve  = "serve"
	Export = "export"
	Forget = "forget"
)

// The values of Config.Auth.
const (
	AuthLocal = "local" // everyone who can reach loopback sees everything
	AuthProxy = "proxy" // a trusted proxy says who is asking
	AuthNone  = "none"  // everyone who can reach the address sees everything
)

// Config is everything that a run was asked to do.
type Config struct {
	Command string
	Logs    []string // addresses of log directories or single logs

	// Hadoop holds Spark's spark.hadoop.* settings without that prefix, and its
	// spark.history.kerberos.principal and keytab. It is for backends.Open, and may hold secrets.
	Hadoop map[string]string

	Table, Format string   // for export
	AppIDs        []string // for forget

	Memory int64 // zero if the user chose none

	Listen        string
	Store         string // empty for export
	StoreMaxBytes int64
	// Ledger is a file or a postgres:// address, which may hold a password. If it is empty, the default is used.
	Ledger       string
	Keep         time.Duration
	ScanInterval time.Duration
	BasePath     string // "" or "/x", never with a final slash
	BasePathSet  bool   // if it is not, each request may name its own

	TLSCert, TLSKey string

	Auth                     string
	TrustedProxies           []netip.Prefix
	UserHeader, GroupsHeader string
	Admins, AdminGroups      []string // "*" is everyone, as in Spark
	UserMap                  []UserRule
	AllowedHosts             []string // further Host names when listening on loopback

	RedactKeys, RedactStrings string // patterns that compile; empty when not set
	ExecutorLogURL            string

	LogFormat string
	LogLevel  slog.Level

	Notices []string // to be said at start-up
}

// UserRule maps the sign-on names that Pattern matches whole to a Spark user name, in which $1 is the first group.
type UserRule struct {
	Pattern *regexp.Regexp
	Name    string
}

// SparkNames returns a sign-on name and every name that it maps to.
func (c *Config) SparkNames(signOn string) []string {
	names := []string{signOn}
	for _, rule := range c.UserMap {
		match := rule.Pattern.FindStringSubmatchIndex(signOn)
		if match == nil {
			continue
		}
		// An empty name would own the sessions of every client that sent none.
		name := string(rule.Pattern.ExpandString(nil, rule.Name, signOn, match))
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}
