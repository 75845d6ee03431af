package queue

import (
	"context"
	"database/sql"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"poolkeeper/stacks/store"
)

// driver is River's, but learns of new jobs through the store's topics. River's own
// listener would poll SQLite every 50 ms, and hold another connection to PostgreSQL.
type driver struct {
	riverdriver.Driver[*sql.Tx]
	listener *topicListener
}

func riverDriver(db *store.Store) riverdriver.Driver[*sql.Tx] {
	if db.Shared() {
		return riverdatabasesql.New(db.SQL)
	}
	return riversqlite.New(db.SQL)
}

func newDriver(db *store.Store) driver {
	d := driver{riverDriver(db), &topicListener{}}
	// These last as long as the store.
	d.listener.runs, _ = db.Watch(topicOf(river.QueueDefault))
	d.listener.deliveries, _ = db.Watch(topicOf(deliveryQueue))
	return d
}

func topicOf(queue string) string { return "queue " + queue }

func (d driver) GetListener(*riverdriver.GetListenenerParams) riverdriver.Listener { return d.listener }
func (driver) SupportsListener() bool                                              { return true }
func (driver) SupportsListenNotify() bool                                          { return false }

// topicListener is a riverdriver.Listener that reports only inserted jobs.
type topicListener struct{ runs, deliveries <-chan struct{} }

func (l *topicListener) WaitForNotification(ctx context.Context) (*riverdriver.Notification, error) {
	select {
	case <-l.runs:
		return insertedInto(river.QueueDefault), nil
	case <-l.deliveries:
		return insertedInto(deliveryQueue), nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func insertedInto(queue string) *riverdriver.Notification {
	return &riverdriver.Notification{Topic: "river_insert", Payload: `{"queue":"` + queue + `"}`}
}

// There is no connection to manage.
func (*topicListener) Connect(context.Context) error          { return nil }
func (*topicListener) Close(context.Context) error            { return nil }
func (*topicListener) Ping(context.Context) error             { return nil }
func (*topicListener) Listen(context.Context, string) error   { return nil }
func (*topicListener) Unlisten(context.Context, string) error { return nil }
func (*topicListener) Schema() string                         { return "" }
func (*topicListener) SetAfterConnectExec(string)             {}
