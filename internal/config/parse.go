package config

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

var tables = []string{"sessions", "operations", "users", "configs", "failures"}

const usage = `historyd is a history server for Apache Spark.

Usage:
  historyd [serve] LOG_DIR... [flags]
  historyd export sessions|operations|users|configs|failures LOG... [flags]
  historyd forget APP_ID... [flags]

LOG_DIR and LOG are a directory or one log: a path, or a file:, s3://, s3a://,
gs://, abfs[s]://, wasb[s]:// or hdfs:// address.

Examples:
  historyd /tmp/spark-events
  historyd s3a://my-bucket/spark-logs hdfs:///spark-logs
  historyd --properties-file /etc/spark/conf/spark-defaults.conf
  historyd /logs --listen :18080 --auth proxy --trusted-proxy 10.0.0.5
  historyd export failures /tmp/spark-events --format json

Flags of %s:
%s
Each flag is also a variable: --base-path is HISTORYD_BASE_PATH. LOG_DIR is
HISTORYD_LOG_DIRS. Spark's settings in SPARK_HISTORY_OPTS are read too.
`

// Parse reads args, which do not include the program's name. Each setting comes from the first of these
// that has it: a flag, its variable, SPARK_HISTORY_OPTS, the properties file. An error is one line.
func Parse(args []string, getenv func(string) string, stdout io.Writer) (*Config, error) {
	c := defaults()
	if len(args) > 0 && slices.Contains([]string{Serve, Export, Forget}, args[0]) {
		c.Command, args = args[0], args[1:]
	}
	flags := c.flags()
	propertiesFile := flags.String("properties-file", "", "read Spark's settings from this `file`, such as spark-defaults.conf")
	version := flags.Bool("version", false, "print the version")
	help := flags.BoolP("help", "h", false, "print this help")
	if err := flags.Parse(args); err != nil {
		return nil, fmt.Errorf("%w (see historyd --help)", err)
	}
	if *help {
		fmt.Fprintf(stdout, usage, c.Command, flags.FlagUsagesWrapped(110))
		return nil, ErrDone
	}
	if *version {
		fmt.Fprintln(stdout, "historyd", Version)
		return nil, ErrDone
	}
	if err := fromEnvironment(flags, getenv); err != nil {
		return nil, err
	}
	spark, err := readSpark(*propertiesFile, getenv)
	if err != nil {
		return nil, err
	}
	if err := c.takeArguments(flags.Args(), getenv, spark); err != nil {
		return nil, err
	}
	if err := spark.fill(flags); err != nil {
		return nil, err
	}
	c.Hadoop = spark.hadoop()
	if c.Command == Export {
		return c, nil
	}
	if err := c.placeLedger(); err != nil || c.Command == Forget {
		return c, err
	}
	// Spark reads this variable only if spark.ui.proxyBase is unset.
	const proxyBase = "APPLICATION_WEB_PROXY_BASE"
	if !c.BasePathSet {
		if err := set(flags.Lookup("base-path"), proxyBase, getenv(proxyBase)); err != nil {
			return nil, err
		}
	}
	if err := c.checkServer(spark); err != nil {
		return nil, err
	}
	c.Notices = append(c.Notices, spark.notices()...)
	if c.Store == "" {
		c.Store, err = defaultStore(c.Logs)
	}
	return c, err
}

// ledgerName is that of the ledger in a store's folder.
const ledgerName = "historyd-ledger.db"

// placeLedger is called before the store gets its default, since that is in a folder that gets cleaned out.
func (c *Config) placeLedger() error {
	if c.Ledger == "" && c.Store != "" {
		c.Ledger = filepath.Join(c.Store, ledgerName)
	}
	scheme, _, isAddress := strings.Cut(c.Ledger, "://")
	if isAddress && scheme != "postgres" && scheme != "postgresql" {
		return fmt.Errorf("--ledger takes a file or a postgres:// address, and not %s://", scheme)
	}
	return nil
}

func variableName(flag string) string {
	return "HISTORYD_" + strings.ToUpper(strings.ReplaceAll(flag, "-", "_"))
}

// fromEnvironment sets each flag that was not given from its variable.
func fromEnvironment(flags *pflag.FlagSet, getenv func(string) string) (err error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		name := variableName(flag.Name)
		// HISTORYD_VERSION is what people call the version that they install.
		if err == nil && !flag.Changed && getenv(name) != "" && flag.Name != "version" && flag.Name != "help" {
			err = set(flag, name, getenv(name))
		}
	})
	return err
}

// set gives flag the value of a variable or a Spark setting, which an error names.
func set(flag *pflag.Flag, source, value string) error {
	if err := flag.Value.Set(value); err != nil {
		return fmt.Errorf("invalid value %q for %s: %w", value, source, err)
	}
	flag.Changed = true
	return nil
}

func (c *Config) takeArguments(args []string, getenv func(string) string, spark sparkSettings) error {
	if c.Command == Forget {
		c.AppIDs = args
		if len(args) == 0 {
			return errors.New("forget needs the id of an application")
		}
		return nil
	}
	if c.Command == Export {
		if len(args) == 0 || !slices.Contains(tables, args[0]) {
			return fmt.Errorf("export needs a table first: %s", strings.Join(tables, ", "))
		}
		c.Table, args = args[0], args[1:]
	}
	if slices.Contains(args, "") {
		return errors.New("a log directory's name is empty")
	}
	if len(args) == 0 {
		args = splitList(cmp.Or(getenv("HISTORYD_LOG_DIRS"), spark.logDirectory()))
	}
	if len(args) == 0 {
		return errors.New("name a log directory, as in: historyd /tmp/spark-events (see historyd --help)")
	}
	for _, address := range args {
		if !slices.Contains(c.Logs, address) {
			c.Logs = append(c.Logs, address)
		}
	}
	return nil
}

// defaultStore is the same folder for the same log directories, in any order and from any working directory.
func defaultStore(logs []string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("choose a folder with --store: %w", err)
	}
	var addresses []string
	for _, address := range logs {
		if !strings.Contains(address, ":/") {
			if address, err = filepath.Abs(address); err != nil {
				return "", err
			}
		}
		addresses = append(addresses, strings.TrimRight(address, "/"))
	}
	slices.Sort(addresses)
	sum := sha256.Sum256([]byte(strings.Join(addresses, "\x00")))
	return filepath.Join(cache, "historyd", fmt.Sprintf("%x", sum[:8])), nil
}
