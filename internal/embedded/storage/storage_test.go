package storage

import (
	"context"
	"io"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	icebergio "github.com/apache/iceberg-go/io"
	"github.com/stretchr/testify/require"
)

func TestGivingUpAStagedObjectLeavesTheOneOfItsName(t *testing.T) {
	files := Staged{Files: New(func(bucket string) (icebergio.IO, error) { return icebergio.LoadFS(context.Background(), nil, bucket) })}
	const location = "mem://staged/copy/part.parquet"
	require.NoError(t, WriteFile(files, location, []byte("whole")))
	second, err := files.Create(location)
	require.NoError(t, err)
	_, err = second.Write([]byte("wh"))
	require.NoError(t, err)
	second.Abort()
	f, err := files.Open(location)
	require.NoError(t, err)
	text, err := io.ReadAll(f)
	require.NoError(t, err)
	require.Equal(t, "whole", string(text))
}

func TestABucketIsConnectedAgainBeforeItsCredentialsEnd(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		connections := 0
		files := New(func(string) (icebergio.IO, error) {
			connections++
			return failing{}, nil
		})
		for _, pause := range []time.Duration{0, time.Second, 4 * time.Minute} {
			time.Sleep(pause)
			_, _ = files.Open("s3://lake/a.parquet")
		}
		require.Equal(t, 2, connections)
	})
}

type failing struct{ icebergio.IO }

func (failing) Open(string) (icebergio.File, error) {
	return nil, &url.Error{Op: "Get", URL: "https://127.0.0.1/lake/a.parquet?sv=1&sig=secret", Err: fs.ErrNotExist}
}

func TestErrorsHoldNoToken(t *testing.T) {
	_, err := New(func(string) (icebergio.IO, error) { return failing{}, nil }).Open("abfss://lake/a.parquet")
	require.EqualError(t, err, `Get "https://127.0.0.1/lake/a.parquet": file does not exist`)
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestAFileURLIsOnThisHostOrRefused(t *testing.T) {
	files, path := New(nil), "/"+strings.TrimPrefix(filepath.ToSlash(t.TempDir()), "/")+"/a"
	require.NoError(t, WriteFile(files, "file://localhost"+path, nil))
	require.NoError(t, files.Remove("file:"+path))
	// The path's first folder is now a host. A drive of Windows would not be.
	require.ErrorContains(t, WriteFile(files, "file:/"+strings.Replace(path, ":", "", 1), nil), "only local files")
	require.ErrorIs(t, files.Remove("file:"+path), fs.ErrNotExist)
}
