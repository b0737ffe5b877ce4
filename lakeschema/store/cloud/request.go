package cloud

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

// A vendor is one kind of object store.
type vendor struct {
	name string
	// bucket is its word for one, and endpoint and credentials name properties, for remedies.
	bucket, endpoint, credentials string
	// readsFromEnd is unset for Azure, whose ranges are only bytes=start- and bytes=start-end.
	readsFromEnd bool
	connect      func(properties) (opener, error)
}

func (v *vendor) checkEndpoint() string { return "check " + v.endpoint }

// bucket is a bucket or container, with its client once that is needed.
type bucket struct {
	store       *Store
	vendor      *vendor
	credentials *lazy[opener]
	authority   string
	timeout     time.Duration

	once   sync.Once
	client client
	err    error
}

func (b *bucket) connect(ctx context.Context) (client, error) {
	open, err := b.credentials.get(ctx, func() (opener, error) { return b.vendor.connect(b.store.properties) })
	if err != nil {
		return nil, err
	}
	b.once.Do(func() { b.client, b.err = open(b.authority) })
	return b.client, b.err
}

const (
	// mostTries is for faults. A store that throttles is asked until the timeout.
	mostTries    = 5
	firstPause   = 50 * time.Millisecond
	longestPause = 5 * time.Second
)

// request calls try until it succeeds or cannot. All the tries and pauses share the timeout, which
// starts again when try reports progress. The vendors' own retries are off, so that this holds.
func (o object) request(caller context.Context, try func(ctx context.Context, c client, progress func()) error) error {
	select {
	case o.store.slots <- struct{}{}:
		defer func() { <-o.store.slots }()
	case <-caller.Done():
		return caller.Err()
	}
	if err := caller.Err(); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(caller)
	defer cancel()
	watchdog := time.AfterFunc(o.timeout, cancel)
	defer watchdog.Stop()
	var earlier error
	for tries, faults := 1, 0; ; tries++ {
		c, err := o.connect(ctx)
		if err == nil {
			if err = try(ctx, c, func() { watchdog.Reset(o.timeout) }); err == nil {
				return nil
			}
		}
		if ctx.Err() == nil {
			pause := min(firstPause<<min(tries-1, 10), longestPause)
			pause = pause/2 + rand.N(pause/2)
			r, _ := errors.AsType[*refusal](err)
			if r != nil && r.throttles() {
				pause = max(pause, r.retryAfter)
			} else if faults++; !transient(err) || faults == mostTries {
				return o.explain(err)
			}
			earlier = err
			select {
			case <-time.After(pause):
				continue
			case <-ctx.Done():
			}
		}
		switch {
		case caller.Err() != nil:
			return caller.Err()
		case earlier != nil:
			return o.explain(earlier)
		}
		return o.tooSlow()
	}
}

// transient reports whether another try may go better.
func transient(err error) bool {
	if _, ok := errors.AsType[*credentialError](err); ok {
		return false
	}
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.throttles() || r.status >= 500 && r.status != http.StatusNotImplemented || r.status == http.StatusRequestTimeout || r.code == "RequestTimeout"
	}
	if dns, ok := errors.AsType[*net.DNSError](err); ok {
		return !dns.IsNotFound
	}
	// net/http has no error values for a connection that the server has given up.
	if text := err.Error(); strings.Contains(text, "server closed idle connection") || strings.Contains(text, "http2: ") || strings.Contains(text, "stream error: ") {
		return true
	}
	_, network := errors.AsType[*net.OpError](err)
	timeout, _ := errors.AsType[net.Error](err)
	return network || timeout != nil && timeout.Timeout() ||
		errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, syscall.ECONNRESET)
}

func retryAfter(header http.Header) time.Duration {
	seconds, _ := strconv.ParseUint(header.Get("Retry-After"), 10, 16)
	return time.Duration(seconds) * time.Second
}

// tune keeps a connection for each request that may be under way, and bytes as they are stored.
func tune(t *http.Transport) {
	t.MaxIdleConns, t.MaxIdleConnsPerHost, t.IdleConnTimeout = 2*mostRequests, mostRequests, 15*time.Second
	t.DisableCompression = true
}

// sharedClient follows no redirect, which would take credentials to a host that nobody named.
var sharedClient = sync.OnceValue(func() *http.Client {
	t := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second,
	}
	tune(t)
	return &http.Client{Transport: t, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
})
