//go:build engines

package cloud_test

import (
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/engines"
	"lakeplan/internal/format/formats"
	"lakeplan/internal/laketest"
	"lakeplan/internal/storetest"
	"lakeplan/lakeschema/source"
	"lakeplan/lakeschema/store"
	"lakeplan/lakeschema/store/cloud"
)

// many is more than one page of a listing.
const many = 1010

// checkServer has PyIceberg and pyarrow write to a server, and reads what they wrote.
func checkServer(t *testing.T, root string, properties map[string]string) {
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	python, err := engines.Python(t.Context(), "pyiceberg-stores", "pyiceberg[sql-sqlite]==0.11.1", "pyarrow==25.0.0", "packaging==25.0")
	require.NoError(t, err)
	dir := t.TempDir()
	for name, data := range storetest.Files(many) {
		laketest.WriteFile(t, filepath.Join(dir, name), data)
	}
	laketest.WriteFile(t, filepath.Join(dir, "spark", "part.orc"), sparkORC(t))
	settings, err := json.Marshal(properties)
	require.NoError(t, err)
	var stderr strings.Builder
	write := exec.CommandContext(t.Context(), python, "testdata/write.py", root, string(settings), dir)
	write.Stderr = &stderr
	metadata, err := write.Output()
	require.NoError(t, err, stderr.String())

	s := cloud.New(properties).With(map[string]string{"timeout": "5m"})
	storetest.Run(t, s, root, many)
	sameAsLocal(t, s, root+"/spark", filepath.Join(dir, "spark"))
	for _, format := range []string{"parquet", "orc"} {
		table, err := source.Open(t.Context(), root+"/db/"+format, everything(s))
		require.NoError(t, err)
		require.Equal(t, "id long, address struct<zip string>, tags list<element string>, day date", laketest.Spell(table.Fields))
		require.Equal(t, []any{format, int64(6), 2, int64(2), int64(4)},
			[]any{table.Format, table.Data.Rows, len(table.Data.Partitions), table.Data.NullCounts["id"], table.Data.NullCounts["address\x00zip"]})
	}
	opts := source.Options{Store: s, Dates: true, Statistics: true}
	byFolder, err := source.Open(t.Context(), root+"/db/iceberg", opts)
	require.NoError(t, err)
	byCatalog, err := formats.ReadRegistered(t.Context(), strings.TrimSpace(string(metadata)), nil, formats.Options{Store: s, Dates: true, Statistics: true})
	require.NoError(t, err)
	require.Equal(t, "metadata-unconfirmed", laketest.Rules(byFolder))
	byFolder.Findings = nil
	require.Equal(t, essence(byCatalog), essence(byFolder))
	require.Equal(t, "id long, address struct<zip string, city string>, tags list<element string>", laketest.Spell(byCatalog.Fields))
	require.Equal(t, []any{int64(6), 3, true}, []any{byCatalog.Data.Rows, len(byCatalog.Data.Partitions), byCatalog.History.Schemas[1].Exact})

	_, err = source.Open(t.Context(), root+"/db/none", opts)
	require.ErrorIs(t, err, fs.ErrNotExist)
	wantFailure(t, s, strings.Replace(root, "lake", "pond", 1), "does not exist (404")
}

func wantFailure(t *testing.T, s store.Store, root, says string) {
	t.Helper()
	for _, name := range []string{"/db/iceberg", "/db/parquet/day=2024-01-30/a"} {
		_, err := source.Open(t.Context(), root+name, everything(s))
		require.ErrorContains(t, err, root+name)
		require.ErrorContains(t, err, says)
		require.NotErrorIs(t, err, fs.ErrNotExist)
		require.NotContains(t, err.Error(), laketest.ObjectSecret)
	}
}

func TestMinIO(t *testing.T) {
	server, err := engines.StartS3(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer server.Close()
	checkServer(t, laketest.S3Root, server.Properties())
	s := cloud.New(server.Properties()).With(map[string]string{"timeout": "5m"})
	for id, says := range map[string]string{server.AccessKey: "403 SignatureDoesNotMatch", "nobody": "403 InvalidAccessKeyId"} {
		wantFailure(t, s.With(map[string]string{"s3.access-key-id": id, "s3.secret-access-key": laketest.ObjectSecret}), laketest.S3Root, says)
	}
	wantFailure(t, s.With(map[string]string{"s3.anonymous": "true"}), laketest.S3Root, "403 AccessDenied")
}

func long(t *testing.T) {
	if !engines.Long() {
		t.Skip("the emulator takes minutes to install; set LAKEPLAN_LONG=1")
	}
}

func TestAzurite(t *testing.T) {
	long(t)
	key := base64.StdEncoding.EncodeToString([]byte("the key of the test's account"))
	server, err := engines.StartAzure(t.Context(), t.TempDir(), "account", key)
	require.NoError(t, err)
	defer server.Close()
	host := strings.TrimPrefix(server.Endpoint, "http://")
	properties := map[string]string{
		"adls.account-name": "account", "adls.account-key": key,
		"adls.blob-storage-authority": host, "adls.dfs-storage-authority": host, "adls.blob-storage-scheme": "http", "adls.dfs-storage-scheme": "http",
	}
	checkServer(t, "abfss://lake", properties) // pyarrow takes no account in a location
	s := cloud.New(properties).With(map[string]string{"timeout": "5m"})
	connection := "DefaultEndpointsProtocol=http;AccountName=account;AccountKey=" + key + ";BlobEndpoint=" + server.Endpoint + "/account"
	_, err = source.Open(t.Context(), "wasbs://lake@account.blob.core.windows.net/db/orc", everything(s.With(map[string]string{"adls.connection-string": connection})))
	require.NoError(t, err)
	wantFailure(t, s.With(map[string]string{"adls.account-key": "d3Jvbmc="}), laketest.AzureRoot, "denied access (403")
	wantFailure(t, s.With(map[string]string{"adls.sas-token": "sv=2021-08-06&sr=c&sp=rl&se=2999-01-01&sig=" + laketest.ObjectSecret}), laketest.AzureRoot, "denied access (403")
}

func TestFakeGCS(t *testing.T) {
	long(t)
	server, err := engines.StartGCS(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer server.Close()
	checkServer(t, laketest.GCSRoot, map[string]string{
		"gcs.service.host": server.Endpoint, "gcs.oauth2.token": "dummy", "gcs.oauth2.token-expires-at": "4102444800000",
	})
}
