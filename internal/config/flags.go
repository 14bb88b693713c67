package config

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/docker/go-units"
	"github.com/spf13/pflag"
	"golang.org/x/net/http/httpguts"
)

func defaults() *Config {
	return &Config{
		Command:       Serve,
		Format:        "csv",
		Listen:        "127.0.0.1:18080",
		StoreMaxBytes: 10 * units.GiB,
		Keep:          400 * 24 * time.Hour,
		ScanInterval:  10 * time.Second,
		Auth:          AuthLocal,
		UserHeader:    "X-Forwarded-User",
		GroupsHeader:  "X-Forwarded-Groups",
		LogFormat:     "text",
	}
}

// flags binds the flags of c.Command to c. Each checks its own value, wherever that comes from.
func (c *Config) flags() *pflag.FlagSet {
	f := pflag.NewFlagSet("historyd", pflag.ContinueOnError)
	f.SetOutput(io.Discard)
	f.SortFlags = false
	const ledgerHelp = "`file` or postgres:// address of the ledger " +
		"(default: in --store, or else the user's data folder)"
	switch c.Command {
	case Export:
		f.Func("format", "`csv|json` (default csv)", oneOf(&c.Format, "csv", "json"))
	case Forget:
		f.StringVar(&c.Store, "store", "", "the server's store `folder`, if it was given one")
		f.StringVar(&c.Ledger, "ledger", "", ledgerHelp)
	default:
		f.Func("listen", "`host:port` to serve on (default 127.0.0.1:18080)", c.setListen)
		f.StringVar(&c.Store, "store", "", "`folder` on a local disk for replayed logs (default: in the user's cache folder)")
		f.Func("store-max-size", "`size` that the store is kept under (default 10g)", size(&c.StoreMaxBytes))
		f.StringVar(&c.Ledger, "ledger", "", ledgerHelp)
		f.Func("keep",
			"`time` for which an application stays after its last event, once its log is gone (default 400d)",
			c.setKeep)
		f.Func("scan-interval", "`time` between listings of the log directories (default 10s)", c.setScanInterval)
		f.Func("base-path", "`path` under which a proxy shows historyd", c.setBasePath)
		f.StringVar(&c.TLSCert, "tls-cert", "", "serve HTTPS with this PEM certificate `file`")
		f.StringVar(&c.TLSKey, "tls-key", "", "the certificate's PEM key `file`")
		f.Func("auth", "`local|proxy|none`: loopback only, users named by a proxy, or open to all (default local)",
			oneOf(&c.Auth, AuthLocal, AuthProxy, AuthNone))
		f.Func("trusted-proxy", "`addresses` or CIDR ranges whose identity headers are believed", c.addTrustedProxies)
		f.Func("user-header", "`header` with the user's name (default X-Forwarded-User)", header(&c.UserHeader))
		f.Func("groups-header", "`header` with the user's groups (default X-Forwarded-Groups)", header(&c.GroupsHeader))
		f.Func("admin", "`users` who see everything", list(&c.Admins))
		f.Func("admin-group", "`groups` who see everything", list(&c.AdminGroups))
		f.Func("user-map", "`regex=name` maps sign-on names to Spark's, as in '(.*)@example\\.com=$1'", c.addUserRules)
		f.Func("allowed-host", "further Host `names` to accept on loopback", list(&c.AllowedHosts))
		f.StringVar(&c.ExecutorLogURL, "executor-log-url", "", "`template` for links to executors' logs, with {{APP_ID}} and the like")
	}
	f.Func("memory", "`size` of memory to stay under (default: 3/4 of the container's limit, or 384m)", size(&c.Memory))
	f.Func("redact-keys", "`regex` for settings whose values are masked", pattern(&c.RedactKeys))
	f.Func("redact-strings", "`regex` for text that is masked in statements, plans and errors", pattern(&c.RedactStrings))
	f.Func("log-format", "`text|json` for historyd's own log (default text)", oneOf(&c.LogFormat, "text", "json"))
	f.Func("log-level", "`debug|info|warn|error` (default info)", func(s string) error { return c.LogLevel.UnmarshalText([]byte(s)) })
	return f
}

func oneOf(target *string, choices ...string) func(string) error {
	return func(s string) error {
		if !slices.Contains(choices, s) {
			return fmt.Errorf("choose one of %s", strings.Join(choices, ", "))
		}
		*target = s
		return nil
	}
}

func list(target *[]string) func(string) error {
	return func(s string) error {
		*target = append(*target, splitList(s)...)
		return nil
	}
}

func splitList(s string) []string {
	var items []string
	for item := range strings.SplitSeq(s, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func header(target *string) func(string) error {
	return func(s string) error {
		if !httpguts.ValidHeaderFieldName(s) {
			return errors.New("not the name of an HTTP header")
		}
		*target = s
		return nil
	}
}

func pattern(target *string) func(string) error {
	return func(s string) error {
		if _, err := regexp.Compile(s); err != nil {
			return fmt.Errorf("%w (patterns are RE2: no look-around or back-references)", err)
		}
		*target = s
		return nil
	}
}

func (c *Config) setListen(s string) error {
	_, port, err := net.SplitHostPort(s)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return errors.New("want host:port, with a port up to 65535")
	}
	c.Listen = s
	return nil
}

func size(target *int64) func(string) error {
	return func(s string) error {
		if strings.HasSuffix(s, "i") {
			s += "B" // Kubernetes writes 10Gi for 10GiB.
		}
		bytes, err := units.RAMInBytes(s)
		if err != nil || bytes <= 0 {
			return errors.New("want a size above zero, such as 500m, 10g or 10Gi")
		}
		*target = bytes
		return nil
	}
}

func (c *Config) setScanInterval(s string) (err error) {
	if c.ScanInterval, err = time.ParseDuration(s); err != nil || c.ScanInterval <= 0 {
		return errors.New("want a time above zero, such as 10s or 5m")
	}
	return nil
}

func (c *Config) setKeep(s string) (err error) {
	c.Keep, err = time.ParseDuration(s)
	if number, inDays := strings.CutSuffix(s, "d"); inDays {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 16)
		c.Keep = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || c.Keep <= 0 {
		return errors.New("want a time above zero, such as 400d or 12h, up to 65535d")
	}
	return nil
}

func (c *Config) setBasePath(s string) error {
	base := path.Clean("/" + s)
	if !IsPlainPath(base) {
		return errors.New("want a path such as /spark, made of letters, digits and . _ ~ @ -")
	}
	c.BasePath = strings.TrimSuffix(base, "/")
	c.BasePathSet = s != ""
	return nil
}

var plainPath = regexp.MustCompile(`^/[\w./~@-]*$`)

// IsPlainPath reports whether a path means the same in a URL, a route and a header, and leads to no other host.
func IsPlainPath(s string) bool { return plainPath.MatchString(s) && s == path.Clean(s) }

func (c *Config) addTrustedProxies(s string) error {
	for _, item := range splitList(s) {
		prefix, err := netip.ParsePrefix(item)
		if address, notAddress := netip.ParseAddr(item); notAddress == nil {
			prefix, err = address.Unmap().Prefix(address.Unmap().BitLen())
		}
		if err != nil {
			return errors.New("want IP addresses or ranges, such as 10.0.0.5 or 10.0.0.0/24")
		}
		c.TrustedProxies = append(c.TrustedProxies, prefix.Masked())
	}
	return nil
}

// addUserRules takes a rule a line, since a pattern may hold commas and spaces.
func (c *Config) addUserRules(s string) error {
	for rule := range strings.Lines(strings.TrimSpace(s)) {
		rule = strings.TrimSpace(rule)
		cut := strings.LastIndex(rule, "=")
		if cut <= 0 || cut == len(rule)-1 {
			return errors.New("want regex=name")
		}
		// Compiled alone first, so that a stray bracket cannot escape the anchors.
		_, err := regexp.Compile(rule[:cut])
		if err != nil {
			return err
		}
		whole, err := regexp.Compile(`^(?:` + rule[:cut] + `)$`)
		if err != nil {
			return err
		}
		c.UserMap = append(c.UserMap, UserRule{Pattern: whole, Name: rule[cut+1:]})
	}
	return nil
}
