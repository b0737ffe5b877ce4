package catalog_test

import (
	"context"
	"io/fs"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/iceberg-go/table"
	"github.com/apache/thrift/lib/go/thrift"
	hms "github.com/beltran/gohive/hive_metastore"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/catalog"
)

// hiveStandIn holds one table. It grants every lock, as a metastore does when the other writers take none.
type hiveStandIn struct {
	hms.ThriftHiveMetastore
	mu    sync.Mutex
	table *hms.Table
	// before runs ahead of each change, and may refuse it.
	before func(*hms.Table) error
}

func (h *hiveStandIn) GetTableReq(context.Context, *hms.GetTableRequest) (*hms.GetTableResult_, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	return &hms.GetTableResult_{Table: h.table}, nil
}

func (*hiveStandIn) Lock(context.Context, *hms.LockRequest) (*hms.LockResponse, error) {
	return &hms.LockResponse{State: hms.LockState_ACQUIRED}, nil
}

func (*hiveStandIn) Unlock(context.Context, *hms.UnlockRequest) error { return nil }

func (h *hiveStandIn) AlterTableWithEnvironmentContext(_ context.Context, _, _ string, t *hms.Table, c *hms.EnvironmentContext) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.before(h.table); err != nil {
		return err
	}
	if key := c.Properties["expected_parameter_key"]; h.table.Parameters[key] != c.Properties["expected_parameter_value"] {
		return &hms.MetaException{Message: "The table has been modified. The parameter value for key '" + key + "' is different"}
	}
	h.table = t
	return nil
}

func (h *hiveStandIn) serve(t *testing.T) *catalog.Service {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go func() {
				defer conn.Close()
				protocol := thrift.NewTBinaryProtocolConf(thrift.NewStreamTransport(conn, conn), nil)
				for processor, more := hms.NewThriftHiveMetastoreProcessor(h), true; more; {
					more, _ = processor.Process(context.Background(), protocol, protocol)
				}
			}()
		}
	}()
	return service(t, properties{"uri": "thrift://" + listener.Addr().String()})
}

// commitToHive sets a property of a table that Spark wrote, and returns the metastore's parameters afterwards.
func commitToHive(t *testing.T, before func(*hms.Table) error) (map[string]string, error) {
	dir := filepath.ToSlash(t.TempDir())
	oneSchema(t, "id long").Write(t, dir)
	standIn := &hiveStandIn{before: before, table: &hms.Table{Sd: &hms.StorageDescriptor{SerdeInfo: &hms.SerDeInfo{SerializationLib: "x.LazySimpleSerDe"}},
		Parameters: properties{"table_type": "ICEBERG", "metadata_location": dir + "/metadata/v1.metadata.json", "current-schema": "{}"}}}
	client, name, err := standIn.serve(t).Iceberg(t.Context(), "catalog:prod/db.t")
	require.NoError(t, err)
	_, _, err = client.CommitTable(t.Context(), name, nil, []table.Update{table.NewSetPropertiesUpdate(properties{
		"owner": "us", "write.metadata.path": dir + "/metadata"})})
	standIn.mu.Lock()
	defer standIn.mu.Unlock()
	return standIn.table.Parameters, err
}

func TestACommitToHive(t *testing.T) {
	parameters, err := commitToHive(t, func(*hms.Table) error { return nil })
	require.NoError(t, err)
	assert.Equal(t, "us", parameters["owner"])
	assert.NotContains(t, parameters, "storage_handler")
	assert.NotContains(t, parameters, "current-schema")

	parameters, err = commitToHive(t, func(current *hms.Table) error {
		current.Parameters["metadata_location"] = "another writer's"
		return nil
	})
	assert.ErrorIs(t, err, table.ErrCommitFailed)
	assert.Equal(t, "another writer's", parameters["metadata_location"])

	_, err = commitToHive(t, func(*hms.Table) error {
		return &hms.InvalidOperationException{Message: "The following columns have types incompatible with the existing columns in their respective positions"}
	})
	assert.ErrorIs(t, err, fs.ErrPermission)
	assert.ErrorContains(t, err, "disallow.incompatible.col.type.changes=false")
}

func TestEachAnswerOfHiveIsBounded(t *testing.T) {
	piece := strings.Repeat("x", 1<<20)
	viewOf := func(mebibytes int) *catalog.Service {
		return (&hiveStandIn{table: &hms.Table{TableType: "VIRTUAL_VIEW",
			Sd: &hms.StorageDescriptor{BucketCols: slices.Repeat([]string{piece}, mebibytes)}}}).serve(t)
	}
	refused(t, viewOf(101), "db.t", "sent more than 100 MiB")
	// One more request than there are connections uses one of them again.
	s := viewOf(51)
	for range 9 {
		refused(t, s, "db.t", "this is a view")
	}
}
