package cloud

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"lakeplan/internal/laketest"
	"lakeplan/internal/storetest"
	"lakeplan/lakeschema/store"
)

// eachVendor runs a test against a stand-in that holds the object t/a.
func eachVendor(t *testing.T, test func(t *testing.T, server *laketest.Objects, root string)) {
	for _, root := range []string{laketest.S3Root, laketest.GCSRoot, laketest.AzureRoot} {
		t.Run(root[:2], func(t *testing.T) {
			server := laketest.NewObjects(t)
			server.Put("t/a", []byte("0123456789"))
			test(t, server, root)
		})
	}
}

func with(properties map[string]string, pairs ...string) map[string]string {
	properties = maps.Clone(properties)
	for i := 0; i < len(pairs); i += 2 {
		properties[pairs[i]] = pairs[i+1]
	}
	return properties
}

// failures returns the error of each way to reach root's t/a, having checked what all must satisfy.
func failures(t *testing.T, s *Store, root, says string) []error {
	t.Helper()
	errs := make([]error, 4)
	var group sync.WaitGroup
	group.Go(func() { _, errs[0] = s.Stat(t.Context(), root+"/t/a") })
	group.Go(func() { _, errs[1] = s.Open(t.Context(), root+"/t/a") })
	group.Go(func() { _, _, errs[2] = s.ReadRange(t.Context(), root+"/t/a", -4, 4) })
	group.Go(func() { errs[3] = storetest.FirstError(t, s, root+"/t") })
	group.Wait()
	for _, err := range errs {
		require.ErrorContains(t, err, root+"/t")
		require.ErrorContains(t, err, says)
		require.NotErrorIs(t, err, fs.ErrNotExist)
		require.NotContains(t, fmt.Sprintf("%v %+v", err, err), laketest.ObjectSecret)
	}
	return errs
}

func TestContract(t *testing.T) {
	eachVendor(t, func(t *testing.T, server *laketest.Objects, root string) {
		for name, data := range storetest.Files(2100) {
			server.Put(name, data)
		}
		server.Put("t/", nil)
		server.Put("t/sub/", nil)
		storetest.Run(t, New(server.Properties()), root, 2100)
	})
}

func TestRefusalsAreNotAbsence(t *testing.T) {
	eachVendor(t, func(t *testing.T, server *laketest.Objects, root string) {
		s := New(server.Properties())
		failures(t, s, strings.Replace(root, "lake", "pond", 1), "does not exist (404")
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			laketest.RefuseObject(w, r, http.StatusForbidden, "AccessDenied", fmt.Sprint(r.URL, r.Header))
			return true
		})
		for _, err := range failures(t, s, root, "denied access (403") {
			require.ErrorIs(t, err, fs.ErrPermission)
		}
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			http.NotFound(w, r)
			return true
		})
		failures(t, s, root, "404")
	})
}

func TestAnotherServiceIsNoEmptyBucket(t *testing.T) {
	eachVendor(t, func(t *testing.T, server *laketest.Objects, root string) {
		for _, body := range []string{"", "{}", "<html><body>Sign in</body></html>"} {
			server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
				fmt.Fprint(w, body)
				return true
			})
			err := storetest.FirstError(t, New(server.Properties()), root+"/t")
			require.ErrorContains(t, err, "cannot be read", body)
			require.NotErrorIs(t, err, fs.ErrNotExist)
		}
	})
}

func TestFaultsAreTriedAgain(t *testing.T) {
	eachVendor(t, func(t *testing.T, server *laketest.Objects, root string) {
		var tries atomic.Int32
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			switch tries.Add(1) {
			case 1:
				laketest.RefuseObject(w, r, http.StatusServiceUnavailable, "SlowDown", "")
			case 2:
				laketest.RefuseObject(w, r, http.StatusInternalServerError, "InternalError", "")
			case 3:
				w.Header().Set("Content-Length", "10")
				fmt.Fprint(w, "xxx")
			default:
				return false
			}
			return true
		})
		data, _, err := New(server.Properties()).ReadRange(t.Context(), root+"/t/a", 0, 10)
		require.NoError(t, err)
		require.Equal(t, []any{"0123456789", 4}, []any{string(data), len(server.Requests())})
	})
}

func TestOutages(t *testing.T) {
	eachVendor(t, func(t *testing.T, server *laketest.Objects, root string) {
		check := func(timeout, says string, answer http.HandlerFunc) {
			t.Helper()
			server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
				answer(w, r)
				return true
			})
			for _, err := range failures(t, New(with(server.Properties(), "timeout", timeout)), root, says) {
				require.ErrorIs(t, err, store.ErrUnavailable)
			}
		}
		check("5m", "keeps failing (502", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
		check("5m", "cannot be reached", func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
		check("100ms", "did not answer within 100ms", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
		check("100ms", "did not answer within 100ms", func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodHead {
				w.Header().Set("Content-Length", "10")
				w.(http.Flusher).Flush()
			}
			<-r.Context().Done()
		})
	})
}

// The error is that of a slow store if not even the first refusal comes in time, so the test tries
// longer timeouts until one does.
func TestThrottlingEndsAtTheTimeout(t *testing.T) {
	eachVendor(t, func(t *testing.T, server *laketest.Objects, root string) {
		server.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
			w.Header().Set("Retry-After", "3600")
			laketest.RefuseObject(w, r, http.StatusTooManyRequests, "TooMany", "")
			return true
		})
		var err error
		for _, timeout := range []string{"100ms", "2s", "1m"} {
			_, err = New(with(server.Properties(), "timeout", timeout)).Open(t.Context(), root+"/t/a")
			require.ErrorIs(t, err, store.ErrUnavailable)
			if strings.Contains(err.Error(), "throttling") {
				break
			}
		}
		require.ErrorContains(t, err, "is throttling requests (429 TooMany)")
		require.LessOrEqual(t, len(server.Requests()), 3, "Retry-After is obeyed")
	})
}

func TestRequestsAreBoundedAndCanBeCancelled(t *testing.T) {
	server := laketest.NewObjects(t)
	arrived := make(chan struct{}, 3*mostRequests)
	server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		arrived <- struct{}{}
		<-r.Context().Done()
		return true
	})
	s := New(server.Properties())
	ctx, cancel := context.WithCancel(t.Context())
	errs := make(chan error)
	for i := range cap(arrived) {
		go func() {
			_, err := s.With(map[string]string{"gcs.user-project": fmt.Sprint(i % 2)}).Open(ctx, laketest.GCSRoot+"/a")
			errs <- err
		}()
	}
	for range mostRequests {
		<-arrived
	}
	cancel()
	for range cap(arrived) {
		require.ErrorIs(t, <-errs, context.Canceled)
	}
	require.Len(t, server.Requests(), mostRequests)
}

func TestAServerThatIgnoresRanges(t *testing.T) {
	eachVendor(t, func(t *testing.T, server *laketest.Objects, root string) {
		server.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
			r.Header.Del("Range")
			r.Header.Del("X-Ms-Range")
			return false
		})
		for offset, want := range map[int64]string{2: "234", -3: "789"} {
			data, size, err := New(server.Properties()).ReadRange(t.Context(), root+"/t/a", offset, 3)
			require.Equal(t, []any{want, int64(10), nil}, []any{string(data), size, err})
		}
	})
}

func TestTwoVersionsAreNotJoined(t *testing.T) {
	eachVendor(t, func(t *testing.T, server *laketest.Objects, root string) {
		server.Put("big", make([]byte, partSize+1))
		f, err := New(server.Properties()).Open(t.Context(), root+"/big")
		require.NoError(t, err)
		server.Put("big", append(make([]byte, partSize), 1))
		_, err = io.ReadAll(f)
		require.ErrorContains(t, err, "changed while it was read")
	})
}

func TestBadLocations(t *testing.T) {
	server := laketest.NewObjects(t)
	for location, want := range map[string]string{
		"s3://key:" + laketest.ObjectSecret + "@lake/t":        "s3://lake/t: a location may not hold credentials",
		laketest.AzureRoot + "/t?sig=" + laketest.ObjectSecret: "windows.net/t: a location may not hold credentials",
		"s3:///t":        "names no bucket",
		"hdfs://lake/t":  "hdfs:// locations cannot be read",
		"abfss://lake/t": "names no account",
	} {
		t.Setenv("AZURE_STORAGE_ACCOUNT", "")
		t.Setenv("AZURE_STORAGE_ACCOUNT_NAME", "")
		_, err := New(server.Properties()).Stat(t.Context(), location)
		require.ErrorContains(t, err, want)
		require.False(t, errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), laketest.ObjectSecret), err)
	}
	require.Empty(t, server.Requests())
}

func TestOnlyAnObjectMayPassTheLimitOnAnswers(t *testing.T) {
	eachVendor(t, func(t *testing.T, server *laketest.Objects, root string) {
		s := New(with(server.Properties(), "timeout", "5m"))
		server.Put("big", make([]byte, maxAnswer+1))
		data, _, err := s.ReadRange(t.Context(), root+"/big", 0, maxAnswer+1)
		require.Equal(t, []any{maxAnswer + 1, nil}, []any{len(data), err})

		server.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
			_, err := io.WriteString(w, "<Listing>")
			for piece := strings.Repeat("x", 1<<20); err == nil; {
				_, err = io.WriteString(w, piece)
			}
			return true
		})
		err = storetest.FirstError(t, s, root+"/t")
		require.ErrorContains(t, err, root+"/t")
		require.ErrorContains(t, err, "sent an answer of more than 32 MiB")
	})
}
