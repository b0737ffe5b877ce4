package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"

	"lakeplan/lakeschema"
)

// hiveStore speaks Thrift to a Hive Metastore. iceberg-go's client sees only Iceberg tables, and has
// one connection with no timeout.
type hiveStore struct {
	*catalog
	// addresses are tried in order.
	addresses []string
	// slots has a place for each connection that may be in use. An empty place holds nil.
	slots chan *hiveConnection
}

type hiveClient = hms.ThriftHiveMetastoreClient

type hiveConnection struct {
	// boundedAnswer reads the connection, and is reset for each request.
	*boundedAnswer
	client *hiveClient
}

func newHive(c *catalog) (backend, error) {
	if c.enabled("hive.kerberos-authentication") {
		return nil, c.mistake("asks for Kerberos, which lakeplan cannot sign in with", "reach it through an Iceberg REST catalog, or name the tables by their locations")
	}
	h := &hiveStore{catalog: c, slots: make(chan *hiveConnection, requestsAtOnce)}
	for uri := range strings.SplitSeq(c.get("uri"), ",") {
		u, err := url.Parse(strings.TrimSpace(uri))
		if err != nil || u.Scheme != "thrift" || u.Hostname() == "" {
			return nil, c.mistake("has no uri of a Hive Metastore", "give one such as thrift://metastore:9083")
		}
		h.addresses = append(h.addresses, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "9083")))
	}
	for range requestsAtOnce {
		h.slots <- nil
	}
	c.address = strings.Join(h.addresses, ",")
	return &metastore{c, h}, nil
}

func (h *hiveStore) dial(ctx context.Context) (conn net.Conn, err error) {
	// One server that does not answer must leave time for the others.
	dialer := net.Dialer{Timeout: h.timeout / 2}
	if len(h.addresses) == 1 {
		dialer.Timeout = 0
	}
	for _, address := range h.addresses {
		if conn, err = dialer.DialContext(ctx, "tcp", address); err == nil {
			break
		}
	}
	return conn, err
}

type hiveRequest func(context.Context, *hiveClient) error

// attempt makes a request on a pooled connection, which it keeps only if the server answered in full.
func (h *hiveStore) attempt(ctx context.Context, slot **hiveConnection, request hiveRequest) (err error) {
	fresh := *slot == nil
	if fresh {
		conn, err := h.dial(ctx)
		if err != nil {
			return err
		}
		answer := &boundedAnswer{ReadCloser: conn, catalog: h.catalog}
		stream := thrift.NewStreamTransport(answer, conn)
		*slot = &hiveConnection{answer, hms.NewThriftHiveMetastoreClientFactory(stream, thrift.NewTBinaryProtocolFactoryConf(nil))}
	}
	c := *slot
	c.given = 0
	stop := context.AfterFunc(ctx, func() { c.Close() })
	// Thrift reads on after a timeout while its context has a deadline.
	unbounded := context.WithoutCancel(ctx)
	if user, group, _ := strings.Cut(h.get("ugi"), ":"); fresh && user != "" {
		_, err = c.client.SetUgi(unbounded, user, strings.Fields(group))
	}
	if err == nil {
		err = request(unbounded, c.client)
	}
	if !stop() || err != nil && !fromMetastore(err) {
		c.Close()
		*slot = nil
	}
	return err
}

// fromMetastore reports whether err is one of the exceptions that the metastore's interface declares.
func fromMetastore(err error) bool {
	exception, ok := errors.AsType[thrift.TException](err)
	return ok && exception.TExceptionType() == thrift.TExceptionTypeCompiled
}

// send returns the metastore's exceptions as they are. It repeats only a harmless request after a lost connection.
func (h *hiveStore) send(ctx context.Context, harmless bool, request hiveRequest) error {
	var slot *hiveConnection
	select {
	case slot = <-h.slots:
		defer func() { h.slots <- slot }()
	case <-ctx.Done():
		return ctx.Err()
	}
	return h.call(ctx, func(ctx context.Context) error {
		return repeat(ctx, func() (setback, error) {
			err := h.attempt(ctx, &slot, request)
			_, worded := errors.AsType[*fault](err)
			return setback{passing: harmless && err != nil && slot == nil && !worded && !unknownMethod(err)}, err
		})
	})
}

// ask makes a request that only reads, and words its error.
func (h *hiveStore) ask(ctx context.Context, request hiveRequest) error {
	err := h.send(ctx, true, request)
	if _, missing := errors.AsType[*hms.NoSuchObjectException](err); missing {
		return errNotFound
	}
	if meta, ok := errors.AsType[*hms.MetaException](err); ok {
		return h.failed(errors.New(meta.Message))
	}
	if _, ok := errors.AsType[thrift.TProtocolException](err); ok {
		return &fault{problem: fmt.Sprintf("%s does not answer as a Hive Metastore", h.catalog), detail: err.Error(),
			remedy: "check its uri; lakeplan speaks plain binary Thrift, without SASL or TLS"}
	}
	if unknownMethod(err) {
		return err
	}
	return h.otherwise(err)
}

func unknownMethod(err error) bool {
	exception, ok := errors.AsType[thrift.TApplicationException](err)
	return ok && exception.TypeId() == thrift.UNKNOWN_METHOD
}

func (h *hiveStore) databases(ctx context.Context) (names []string, err error) {
	err = h.ask(ctx, func(ctx context.Context, client *hiveClient) (err error) {
		names, err = client.GetAllDatabases(ctx)
		return err
	})
	return names, err
}

func (h *hiveStore) entries(ctx context.Context, database string) (entries []entry, err error) {
	err = h.ask(ctx, func(ctx context.Context, client *hiveClient) error {
		// A listing does not tell an empty database from none.
		if _, err := client.GetDatabase(ctx, database); err != nil {
			return err
		}
		tables, err := client.GetTableMeta(ctx, database, "*", []string{})
		for _, t := range tables {
			if lakeschema.SameName(t.DbName, database) { // the name is taken as a pattern
				entries = append(entries, entry{t.TableName, (&record{kind: t.TableType}).isView()})
			}
		}
		return err
	})
	return entries, err
}

func (h *hiveStore) table(ctx context.Context, database, name string) (t *hms.Table, err error) {
	// Hive 4.0.1 has only the first call, and versions before 2.3 only the second.
	err = h.ask(ctx, func(ctx context.Context, client *hiveClient) error {
		result, err := client.GetTableReq(ctx, &hms.GetTableRequest{DbName: database, TblName: name, ID: -1})
		if err == nil {
			t = result.Table
		}
		return err
	})
	if unknownMethod(err) {
		err = h.ask(ctx, func(ctx context.Context, client *hiveClient) (err error) {
			t, err = client.GetTable(ctx, database, name)
			return err
		})
	}
	return t, err
}

func (h *hiveStore) record(ctx context.Context, database, name string) (*record, error) {
	t, err := h.table(ctx, database, name)
	if err != nil {
		return nil, err
	}
	return &record{
		name: t.TableName, kind: t.TableType, owner: t.Owner, parameters: t.Parameters, storage: hiveStorage(t.Sd),
		partitionKeys: hiveColumns(t.PartitionKeys), originalText: t.ViewOriginalText, expandedText: t.ViewExpandedText,
	}, nil
}

// partitionBatch is Hive's own default for hive.metastore.batch.retrieve.max.
const partitionBatch = 300

func (h *hiveStore) partitions(ctx context.Context, name lakeschema.Path, each func(partition)) error {
	var names []string
	err := h.ask(ctx, func(ctx context.Context, client *hiveClient) (err error) {
		names, err = client.GetPartitionNames(ctx, name[0], name[1], -1)
		return err
	})
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(names, partitionBatch) {
		err := h.ask(ctx, func(ctx context.Context, client *hiveClient) error {
			partitions, err := client.GetPartitionsByNames(ctx, name[0], name[1], batch)
			for _, p := range partitions {
				each(partition{p.Values, hiveStorage(p.Sd)})
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func hiveStorage(d *hms.StorageDescriptor) storage {
	if d == nil {
		return storage{}
	}
	s := storage{location: d.Location, inputFormat: d.InputFormat, columns: hiveColumns(d.Cols), bucketColumns: d.BucketCols}
	if d.SerdeInfo != nil {
		s.serde, s.serdeParameters = d.SerdeInfo.SerializationLib, d.SerdeInfo.Parameters
	}
	return s
}

func hiveColumns(list []*hms.FieldSchema) (columns []column) {
	for _, c := range list {
		columns = append(columns, column{c.Name, c.Type, c.Comment})
	}
	return columns
}

func (h *hiveStore) close() (err error) {
	for range requestsAtOnce {
		if c := <-h.slots; c != nil {
			err = errors.Join(err, c.Close())
		}
		h.slots <- nil
	}
	return err
}
