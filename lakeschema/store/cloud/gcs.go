package cloud

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"

	"lakeplan/lakeschema/store"
)

var google = vendor{
	name: "Google Cloud Storage", bucket: "bucket", endpoint: "gcs.service.host", readsFromEnd: true, connect: connectGCS,
	credentials: "GOOGLE_APPLICATION_CREDENTIALS or gcs.oauth2.token, or run gcloud auth application-default login, or set gcs.no-auth for a public bucket",
}

// connectGCS uses Google's library for credentials, and the JSON API directly for its three requests:
// the storage library brings gRPC and telemetry, which would slow every start.
func connectGCS(p properties) (opener, error) {
	address := p.first("gcs.service.host", "gcs.endpoint")
	if emulator := os.Getenv("STORAGE_EMULATOR_HOST"); address == "" && emulator != "" {
		if address = emulator; !strings.Contains(emulator, "://") {
			address = "http://" + emulator
		}
	}
	base, err := endpoint("gcs.service.host", cmp.Or(address, "https://storage.googleapis.com"))
	if err != nil {
		return nil, err
	}
	token, err := googleToken(p, base.Scheme == "https")
	if err != nil {
		return nil, err
	}
	root := strings.TrimSuffix(base.String(), "/storage/v1") + "/storage/v1/b/"
	return func(name string) (client, error) {
		return &gcsClient{objects: root + url.PathEscape(name) + "/o", token: token, payer: p["gcs.user-project"]}, nil
	}, nil
}

// googleToken returns a function that gives the bearer token, or "" for none. The machine's own
// credentials are not sent without TLS.
func googleToken(p properties, secure bool) (func(context.Context) (string, error), error) {
	key := []byte(p["gcs.jsonkey"])
	if file := p["gcs.keypath"]; file != "" && len(key) == 0 {
		var err error
		if key, err = os.ReadFile(file); err != nil {
			return nil, &credentialError{"the file that gcs.keypath names cannot be read"}
		}
	}
	if token := p["gcs.oauth2.token"]; token != "" || p.flag("gcs.no-auth", false) || len(key) == 0 && !secure {
		return func(context.Context) (string, error) { return token, nil }, nil
	}
	options := &credentials.DetectOptions{Scopes: []string{"https://www.googleapis.com/auth/devstorage.read_only"}}
	var found *auth.Credentials
	var err error
	if len(key) == 0 {
		found, err = credentials.DetectDefault(options)
	} else {
		var file struct{ Type credentials.CredType }
		if json.Unmarshal(key, &file) != nil {
			return nil, &credentialError{"the key is not JSON"}
		}
		found, err = credentials.NewCredentialsFromJSON(file.Type, key, options)
	}
	if err != nil {
		return nil, &credentialError{err.Error()}
	}
	return func(ctx context.Context) (string, error) {
		token, err := found.Token(ctx)
		if answer, ok := errors.AsType[*auth.Error](err); ok && answer.Response != nil {
			return "", &credentialError{"Google answered " + refused(answer.Response, "").Error()}
		} else if err != nil {
			return "", &credentialError{cause(err)}
		}
		return token.Value, nil
	}, nil
}

type gcsClient struct {
	objects, payer string
	token          func(context.Context) (string, error)
}

func (c *gcsClient) send(ctx context.Context, key string, params url.Values, header http.Header) (*http.Response, error) {
	address := c.objects
	if key != "" {
		address += "/" + url.PathEscape(key)
	}
	if c.payer != "" {
		params.Set("userProject", c.payer)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?"+params.Encode(), nil)
	if err != nil {
		return nil, err
	}
	request.Header = header
	if token, err := c.token(ctx); err != nil {
		return nil, err
	} else if token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	response, err := bounded{sharedClient()}.Do(request)
	if err != nil || response.StatusCode < 300 {
		return response, err
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(response.Body, 16<<10))
	var answer struct {
		Error struct{ Errors []struct{ Reason string } }
	}
	code := ""
	if json.Unmarshal(body, &answer) == nil && len(answer.Error.Errors) > 0 {
		code = answer.Error.Errors[0].Reason
	}
	r := refused(response, code)
	if r.status == http.StatusNotFound {
		r.noKey, r.noBucket = strings.Contains(string(body), "No such object"), key == ""
	}
	return nil, r
}

func (c *gcsClient) get(ctx context.Context, key string, offset, length int64) (*download, error) {
	// Unless gzip is accepted, an object that is stored so is unpacked, and its ranges are ignored.
	response, err := c.send(ctx, key, url.Values{"alt": {"media"}}, http.Header{"Range": {byteRange(offset, length)}, "Accept-Encoding": {"gzip"}})
	if err != nil {
		return nil, err
	}
	modified, _ := http.ParseTime(response.Header.Get("Last-Modified"))
	return &download{
		body: response.Body, length: response.ContentLength, contentRange: response.Header.Get("Content-Range"),
		etag: response.Header.Get("X-Goog-Generation"), modified: modified,
	}, nil
}

type gcsObject struct {
	Name    string
	Size    int64 `json:",string"`
	Updated time.Time
}

func (o gcsObject) entry() store.Entry {
	return store.Entry{Name: o.Name, Size: o.Size, Modified: o.Updated}
}

func (c *gcsClient) fetch(ctx context.Context, key string, params url.Values, into any) error {
	response, err := c.send(ctx, key, params, http.Header{})
	if err != nil {
		return err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err == nil && json.Unmarshal(body, into) != nil {
		return errors.New("the answer is not one of the JSON API")
	}
	return err
}

func (c *gcsClient) head(ctx context.Context, key string) (store.Entry, error) {
	var found gcsObject
	err := c.fetch(ctx, key, url.Values{"fields": {"name,size,updated"}}, &found)
	return found.entry(), err
}

func (c *gcsClient) list(ctx context.Context, q query) (page, error) {
	params := url.Values{
		"prefix": {q.prefix}, "maxResults": {strconv.Itoa(int(q.limit))}, "fields": {"kind,nextPageToken,prefixes,items(name,size,updated)"},
	}
	if !q.recursive {
		params.Set("delimiter", "/")
	}
	if q.token != "" {
		params.Set("pageToken", q.token)
	}
	if q.after != "" {
		params.Set("startOffset", q.after)
	}
	var found struct {
		Kind, NextPageToken string
		Prefixes            []string
		Items               []gcsObject
	}
	if err := c.fetch(ctx, "", params, &found); err != nil {
		return page{}, err
	}
	if found.Kind != "storage#objects" {
		return page{}, errNotAListing
	}
	p := page{next: found.NextPageToken}
	for _, name := range found.Prefixes {
		p.entries = append(p.entries, store.Entry{Name: name, Dir: true})
	}
	for _, item := range found.Items {
		p.entries = append(p.entries, item.entry())
	}
	return p, nil
}
