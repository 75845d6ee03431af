package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

// ErrUnreachable means that PostgreSQL did not answer, or could not serve. A commit
// that fails with it may have taken effect.
var ErrUnreachable = errors.New("the database cannot be used")

const (
	// statementLimit is how long the server may work on a statement, and responseLimit how long we wait for it.
	statementLimit = 15 * time.Second
	responseLimit  = 20 * time.Second
	connectLimit   = 5 * time.Second

	// The advisory locks. Their high bytes spell "pool".
	recordsLock int64 = 0x706f6f6c_00000001
	schemaLock  int64 = 0x706f6f6c_00000002
)

// server is what a Store needs for PostgreSQL alone.
type server struct {
	// writeSlot is held by this process's one transaction.
	writeSlot     chan struct{}
	stopListening func()
	// statePrefix starts each key of Pulumi's state.
	statePrefix string
}

// Connect opens a PostgreSQL database, creating or migrating its tables. The server
// ends a transaction that falls silent for longer than stall, so that a replica that
// is paused or cut off cannot hold up the others.
func Connect(ctx context.Context, url string, stall time.Duration) (*Store, error) {
	config, err := connectionConfig(url, stall)
	if err != nil {
		return nil, err
	}
	s := &Store{writer: limited(stdlib.OpenDB(*config), 1), readers: limited(stdlib.OpenDB(*config), 8),
		SQL: limited(stdlib.OpenDB(*config), 3)}
	s.Queries = Queries{s.readers, &server{writeSlot: make(chan struct{}, 1), stopListening: s.listen(config)}}
	if err = s.migrate(ctx); err == nil {
		err = s.Write(ctx, (*Tx).openState)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open the database: %w", err), s.Close())
	}
	return s, nil
}

func connectionConfig(url string, stall time.Duration) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(url)
	if err != nil || !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		// The parser's own error may quote the password.
		return nil, errors.New("the database URL is not valid: expected postgres://user:password@host/database?sslmode=…, " +
			"with special characters percent-encoded, and any files that it names readable")
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, connectLimit)
	dial := config.DialFunc
	config.DialFunc = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return deadlineConn{conn}, nil
	}
	// With read committed, a transaction sees what was committed while it waited for the lock.
	maps.Copy(config.RuntimeParams, map[string]string{
		"application_name":                    cmp.Or(config.RuntimeParams["application_name"], "poolkeeper"),
		"client_encoding":                     "UTF8",
		"default_transaction_isolation":       "read committed",
		"statement_timeout":                   strconv.FormatInt(statementLimit.Milliseconds(), 10),
		"idle_in_transaction_session_timeout": strconv.FormatInt(stall.Milliseconds(), 10),
	})
	return config, nil
}

// deadlineConn sets a deadline on each write, so that nothing waits for ever on a dead connection.
type deadlineConn struct{ net.Conn }

func (c deadlineConn) Write(data []byte) (int, error) {
	if err := c.SetDeadline(time.Now().Add(responseLimit)); err != nil {
		return 0, err
	}
	return c.Conn.Write(data)
}

// acquireWriteSlot admits transactions in arrival order, which keeps a heartbeat from starving.
func (s *server) acquireWriteSlot() (done func(), err error) {
	select {
	case s.writeSlot <- struct{}{}:
		return func() { <-s.writeSlot }, nil
	case <-time.After(responseLimit):
		return nil, fmt.Errorf("%w: earlier transactions have not ended within %s", ErrUnreachable, responseLimit)
	}
}

// withAdvisoryLock makes a change exclude those of other replicas, and tell them of its topics.
func withAdvisoryLock(lock int64, change func(*Tx) error) func(*Tx) error {
	return func(tx *Tx) error {
		if err := tx.exec(`SELECT pg_advisory_xact_lock($1)`, lock); err != nil {
			return err
		}
		if err := change(tx); err != nil || len(tx.topics) == 0 {
			return err
		}
		return tx.exec(`SELECT pg_notify($1, topic) FROM unnest($2::text[]) AS topic`, channel, tx.topics)
	}
}

// statementErrorCode matches the codes for bad data, a broken constraint, bad syntax or rights,
// an excessive size, and a statement that follows one of those.
var statementErrorCode = regexp.MustCompile(`^(22|23|42|54|25P02)`)

// classify marks a driver's error as ErrUnreachable, unless the statement itself was at fault.
func (s *server) classify(err error) error {
	if s == nil || err == nil {
		return err
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && statementErrorCode.MatchString(refusal.Code) {
		return err
	}
	return fmt.Errorf("%w: %w", ErrUnreachable, err)
}

// escapeArgs escapes the bytes that PostgreSQL's text cannot hold, keeping different texts different.
func (s *server) escapeArgs(args []any) []any {
	if s == nil {
		return args
	}
	for i, arg := range args {
		if text, ok := arg.(string); ok && (!utf8.ValidString(text) || strings.Contains(text, "\x00")) {
			var escaped strings.Builder
			for at, r := range text {
				if r == 0 || r == utf8.RuneError {
					fmt.Fprintf(&escaped, "%c%02x", utf8.RuneError, text[at])
				} else {
					escaped.WriteRune(r)
				}
			}
			args[i] = escaped.String()
		}
	}
	return args
}
