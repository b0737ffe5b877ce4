package cloud

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strings"
	"time"
	"unicode"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// refusal is a server's answer of no. It keeps none of the server's prose, which can quote the request.
type refusal struct {
	status     int
	code       string
	retryAfter time.Duration
	// noKey and noBucket are set if the answer says which of the two is missing.
	noKey, noBucket bool
}

func refused(response *http.Response, code string) *refusal {
	if len(code) > 64 || strings.ContainsFunc(code, func(r rune) bool { return !unicode.IsLetter(r) }) {
		code = ""
	}
	return &refusal{status: response.StatusCode, code: code, retryAfter: retryAfter(response.Header)}
}

func (r *refusal) Error() string {
	if r.code == "" {
		return strings.TrimSpace(fmt.Sprintf("%d %s", r.status, http.StatusText(r.status)))
	}
	return fmt.Sprintf("%d %s", r.status, r.code)
}

func (r *refusal) throttles() bool {
	return r.status == http.StatusTooManyRequests || r.code == "SlowDown" || r.code == "ServerBusy" || r.code == "RequestLimitExceeded" ||
		r.code == "Throttling" || r.code == "rateLimitExceeded"
}

func (r *refusal) denies() bool {
	return r.status == http.StatusUnauthorized || r.status == http.StatusForbidden || r.code == "ExpiredToken" || r.code == "InvalidToken"
}

func statusOf(err error) int {
	if r, ok := errors.AsType[*refusal](err); ok {
		return r.status
	}
	return 0
}

// credentialError says why there is nothing to sign a request with.
type credentialError struct{ reason string }

func (e *credentialError) Error() string { return e.reason }

var errNotAListing = errors.New("the answer is not a listing of objects")

// failure is an error in words, and what errors.Is may see in it. The libraries' own errors are left
// behind, since they hold signed URLs.
type failure struct {
	worded error
	kinds  []error
}

func (f *failure) Error() string   { return f.worded.Error() }
func (f *failure) Unwrap() []error { return append([]error{f.worded}, f.kinds...) }

func problem(location, text, remedy string) error {
	return &lakeschema.InputError{Pos: lakeschema.Position{File: location}, Problem: text, Remedy: remedy}
}

func (o object) fail(text, remedy string, kinds ...error) error {
	return &failure{problem(o.location, o.store.properties.scrub(text), remedy), kinds}
}

func (o object) tooSlow() error {
	return o.fail(fmt.Sprintf("%s did not answer within %v", o.vendor.name, o.timeout),
		o.vendor.checkEndpoint()+" and the network, or raise the storage property timeout", store.ErrUnavailable)
}

func (o object) explain(err error) error {
	v := o.vendor
	if lacking, ok := errors.AsType[*credentialError](err); ok {
		return o.fail(fmt.Sprintf("no usable credentials for %s: %s", v.name, firstLine(lacking.reason)), "set "+v.credentials, fs.ErrPermission)
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return o.fail(fmt.Sprintf("%s sent an answer of more than %d MiB", v.name, maxAnswer>>20), v.checkEndpoint())
	}
	r, answered := errors.AsType[*refusal](err)
	switch {
	case !answered && transient(err):
		return o.fail(fmt.Sprintf("%s cannot be reached: %s", v.name, cause(err)), v.checkEndpoint()+" and the network", store.ErrUnavailable)
	case !answered:
		return o.fail(fmt.Sprintf("%s cannot be read: %s", v.name, cause(err)), "check the location and "+v.endpoint)
	case r.throttles():
		return o.fail(fmt.Sprintf("%s is throttling requests (%v), and went on for %v", v.name, r, o.timeout),
			"try again later, or raise the storage property timeout", store.ErrUnavailable, r)
	case transient(r):
		return o.fail(fmt.Sprintf("%s keeps failing (%v)", v.name, r), "try again later", store.ErrUnavailable, r)
	case r.denies():
		return o.fail(fmt.Sprintf("%s denied access (%v)", v.name, r),
			"check that the credentials are right and current, and may list and read this location", fs.ErrPermission, r)
	case r.noBucket:
		return o.fail(fmt.Sprintf("the %s does not exist (%v)", v.bucket, r), "check its name and "+v.endpoint, r)
	}
	return o.fail(fmt.Sprintf("%s refused the request (%v)", v.name, r), "check the location and "+v.endpoint, r)
}

// cause words an error without the request's URL.
func cause(err error) string {
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return "the connection ended before the answer did"
	}
	return firstLine(err.Error())
}

// firstLine leaves out the responses that libraries print beneath an error, and redacts its URLs.
func firstLine(text string) string {
	text, _, _ = strings.Cut(text, "\n")
	words := strings.Fields(text)
	for i, word := range words {
		words[i] = lakepath.Redact(word)
	}
	return strings.Join(words, " ")
}
