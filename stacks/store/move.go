package store

import (
	"database/sql"
	"fmt"
	"strings"
)

// CopyRecords fills PostgreSQL's empty tables from SQLite's. The job queue's are not among them.
func (tx *Tx) CopyRecords(from *Store) error {
	// In the order of their creation, so that each follows those it refers to.
	tables, err := texts(from.Queries, `SELECT name FROM sqlite_schema WHERE type = 'table'
		AND name NOT GLOB 'sqlite_*' AND name NOT GLOB 'goose_*' AND name NOT GLOB 'river_*' ORDER BY rowid`)
	if err != nil {
		return err
	}
	for _, table := range tables {
		if err := tx.copyTable(from.Queries, table); err != nil {
			return fmt.Errorf("copy the table %s: %w", table, err)
		}
	}
	return nil
}

func (tx *Tx) copyTable(from Queries, table string) error {
	const batch = 200
	columns, err := texts(from, `SELECT name FROM pragma_table_info($1)`, table)
	if err != nil {
		return err
	}
	var (
		f       filter
		pending []string
		names   = strings.Join(columns, ", ")
	)
	flush := func() error {
		if len(pending) == 0 {
			return nil
		}
		defer func() { f, pending = filter{}, nil }()
		return tx.exec(`INSERT INTO `+table+` (`+names+`) VALUES `+strings.Join(pending, ", "), f.args...)
	}
	err = each(from, func(rows *sql.Rows) error {
		row, err := f.argsOfRow(rows, len(columns))
		if pending = append(pending, row); err != nil || len(pending) < batch {
			return err
		}
		return flush()
	}, `SELECT `+names+` FROM `+table)
	if err != nil {
		return err
	}
	if err := flush(); err != nil {
		return err
	}
	var last int64
	if err := scalars(from, []any{&last}, `SELECT seq FROM sqlite_sequence WHERE name = $1`, table); last == 0 {
		return err
	}
	return tx.exec(`SELECT setval(pg_get_serial_sequence($1, 'seq'), $2)`, table, last)
}

// argsOfRow passes each value as text, which PostgreSQL reads as its column's type.
func (f *filter) argsOfRow(rows *sql.Rows, columns int) (string, error) {
	values, places := make([]any, columns), make([]string, columns)
	for i := range values {
		values[i] = new(sql.NullString)
	}
	err := rows.Scan(values...)
	for i, scanned := range values {
		if value := scanned.(*sql.NullString); value.Valid {
			places[i] = f.arg(value.String)
		} else {
			places[i] = "NULL"
		}
	}
	return "(" + strings.Join(places, ", ") + ")", err
}
