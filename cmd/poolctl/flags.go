package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"poolkeeper/stacks/api"
)

// number is a flag in decimal. pflag's own would read 010 as eight.
type number int

func (n *number) Type() string   { return "N" }
func (n *number) String() string { return strconv.Itoa(int(*n)) }

func (n *number) Set(text string) error {
	parsed, err := strconv.Atoi(text)
	if err != nil {
		return errors.New("expected a whole number")
	}
	*n = number(parsed)
	return nil
}

// limit is a duration flag that takes days too. 0 is no limit.
type limit time.Duration

func (l *limit) Type() string { return "DURATION" }

// String is empty for 0, or the help would offer 0s.
func (l *limit) String() string {
	if *l == 0 {
		return ""
	}
	return time.Duration(*l).String()
}

func (l *limit) Set(text string) error {
	if (*api.Duration)(l).UnmarshalText([]byte(text)) != nil || *l < 0 {
		return errors.New("expected a duration such as 90s, 30m, 12h or 7d")
	}
	return nil
}

// length is a duration flag that must be above 0.
type length struct{ limit }

func (l *length) Set(text string) error {
	// The service would refuse a 0 too, but it is not sent.
	if length := new(api.Duration); length.UnmarshalText([]byte(text)) == nil && *length <= 0 {
		return api.ErrNoLength
	}
	return l.limit.Set(text)
}

func (l length) duration() api.Duration { return api.Duration(l.limit) }

// addFilterFlag adds a filter that ignores letter case, since names and statuses are in lower case.
func addFilterFlag(cmd *cobra.Command, filter *string, name, usage string) {
	cmd.Flags().Func(name, usage, func(text string) error {
		*filter = strings.ToLower(text)
		return nil
	})
}

// rejectAmbiguous refuses an empty argument, as an unset variable leaves, and a flag that is given twice.
// pflag would take the first for an absent flag, and let the second overrule the other.
func rejectAmbiguous(cmd *cobra.Command, args []string) error {
	if cmd.DisableFlagParsing {
		return nil // A request for completions holds half a command line.
	}
	if slices.Contains(args, "") {
		return errors.New("an argument is empty")
	}
	seen := map[string]bool{}
	return cmd.Flags().ParseAll(os.Args[1:], func(flag *pflag.Flag, value string) error {
		_, repeats := flag.Value.(pflag.SliceValue)
		switch {
		case strings.TrimSpace(value) == "":
			return fmt.Errorf("--%s is empty: give it a value, or leave it out", flag.Name)
		case strings.HasPrefix(value, "+") && flag.Name != "by":
			return fmt.Errorf("--%s takes the value itself, and %s looks like an increase", flag.Name, value)
		case seen[flag.Name] && !repeats:
			return fmt.Errorf("--%s is given more than once", flag.Name)
		}
		seen[flag.Name] = true
		return nil
	})
}

// rejectUnknownSubcommands has each command that only groups others refuse a mistyped one, which cobra
// would answer with help and success.
func rejectUnknownSubcommands(root *cobra.Command) {
	for _, group := range root.Commands() {
		if !group.Runnable() {
			group.Args, group.RunE = cobra.NoArgs, func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
		}
	}
}
