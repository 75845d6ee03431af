package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"poolkeeper/programs/schema"
	"poolkeeper/programs/spec"
	"poolkeeper/stacks/access"
	"poolkeeper/stacks/api"
)

// Queries read records. A method that returns one record returns nil if there is none.
type Queries struct {
	db interface {
		QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
		ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	}
	// server is nil on SQLite.
	server *server
}

// Statements are short and are never canceled: the driver would pay for a
// goroutine each, and drop the connection.
func (q Queries) exec(query string, args ...any) error {
	_, err := q.db.ExecContext(context.Background(), query, q.server.escapeArgs(args)...)
	return q.server.classify(err)
}

func each(q Queries, scan func(*sql.Rows) error, query string, args ...any) (err error) {
	rows, err := q.db.QueryContext(context.Background(), query, q.server.escapeArgs(args)...)
	if err != nil {
		return q.server.classify(err)
	}
	defer func() { err = errors.Join(err, q.server.classify(rows.Close())) }()
	for rows.Next() {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return q.server.classify(rows.Err())
}

// document scans a JSON column into a record.
type document struct{ into any }

func (d document) Scan(value any) error {
	text, ok := value.(string)
	if !ok {
		return fmt.Errorf("a record is stored as %T", value)
	}
	return json.Unmarshal([]byte(text), d.into)
}

func encode(record any) string { return string(spec.MustJSON(record)) }

// all returns the records in a query's only column.
func all[T any](q Queries, query string, args ...any) ([]T, error) {
	records := []T{}
	err := each(q, func(rows *sql.Rows) error {
		records = append(records, *new(T))
		return rows.Scan(document{&records[len(records)-1]})
	}, query, args...)
	return records, err
}

func one[T any](q Queries, query string, args ...any) (*T, error) {
	records, err := all[T](q, query, args...)
	if err != nil || len(records) == 0 {
		return nil, err
	}
	return &records[0], nil
}

// texts returns a query's only column.
func texts(q Queries, query string, args ...any) (column []string, err error) {
	err = each(q, func(rows *sql.Rows) error {
		column = append(column, "")
		return rows.Scan(&column[len(column)-1])
	}, query, args...)
	return column, err
}

// scalars scans the only row of a query.
func scalars(q Queries, into []any, query string, args ...any) error {
	return each(q, func(rows *sql.Rows) error { return rows.Scan(into...) }, query, args...)
}

// millis is a time as a column, with the zero time as NULL.
func millis(t time.Time) sql.NullInt64 {
	return sql.NullInt64{Int64: t.UnixMilli(), Valid: !t.IsZero()}
}

// nullable is a text as a column, with the empty one as NULL.
func nullable(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// Paging selects a page of a list.
type Paging struct {
	// After is the Next of the page before.
	After string
	Limit int
}

// filter builds a WHERE clause. Only its arguments ever hold a caller's text.
type filter struct {
	clauses []string
	args    []any
}

func (f *filter) arg(value any) string {
	f.args = append(f.args, value)
	return "$" + strconv.Itoa(len(f.args))
}

func (f *filter) where(clause string) { f.clauses = append(f.clauses, clause) }

// equal filters on a column, unless value is empty.
func (f *filter) equal(column, value string) {
	if value != "" {
		f.where(column + " = " + f.arg(value))
	}
}

// visible keeps the rows that one of the grants covers.
func (f *filter) visible(grants []access.Grant) {
	alternatives := []string{"FALSE"}
	for _, grant := range grants {
		conditions := []string{"TRUE"}
		if grant.Team != access.Any {
			conditions = append(conditions, "team = "+f.arg(grant.Team))
		}
		if grant.Cluster != access.Any {
			conditions = append(conditions, "cluster = "+f.arg(grant.Cluster))
		}
		alternatives = append(alternatives, strings.Join(conditions, " AND "))
	}
	f.where("(" + strings.Join(alternatives, " OR ") + ")")
}

// below continues a list that is ordered by a number, newest first.
func (f *filter) below(column, cursor string) error {
	if cursor == "" {
		return nil
	}
	number, err := strconv.ParseInt(cursor, 10, 64)
	if err != nil {
		return errCursor
	}
	f.where(column + " < " + f.arg(number))
	return nil
}

var errCursor = schema.Invalid("after", "expected the next of an earlier page")

// page lists a table's records. cursor is the expression that Paging.After continues from.
func page[T any](q Queries, table, cursor, order string, f filter, limit int) (api.Page[T], error) {
	query := "SELECT " + cursor + ", doc FROM " + table + " WHERE " + strings.Join(append(f.clauses, "TRUE"), " AND ") +
		" ORDER BY " + order + " LIMIT " + f.arg(limit+1)
	result, last := api.Page[T]{Items: []T{}}, ""
	err := each(q, func(rows *sql.Rows) error {
		if len(result.Items) == limit {
			result.Next = last
			return nil
		}
		result.Items = append(result.Items, *new(T))
		return rows.Scan(&last, document{&result.Items[len(result.Items)-1]})
	}, query, f.args...)
	return result, err
}
