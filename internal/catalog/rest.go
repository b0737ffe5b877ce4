package catalog

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"

	"lakeplan/internal/format/formats"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/source"
)

// restCatalog speaks through iceberg-go's client, which signs in, finds the endpoints and pages. It
// takes metadata from the transport as it came, since that client hides vended credentials, and fails
// on some tables that engines read.
type restCatalog struct {
	*catalog
	transport *transport

	mu     sync.Mutex
	client *rest.Catalog
	// defaults and overrides are the server's properties.
	defaults, overrides map[string]string
	// failure is why there is no client. It stands until retryAt.
	failure error
	retryAt time.Time
}

func newREST(c *catalog) (backend, error) {
	u, err := url.Parse(c.get("uri"))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, c.mistake("has no uri of a REST server", "give one such as https://catalog.example.com/api/catalog")
	}
	if kind := c.get("auth.type"); !slices.Contains([]string{"", "noop", "basic", "oauth2"}, kind) {
		return nil, c.mistake(fmt.Sprintf("has the auth.type %q, which lakeplan cannot sign in with", kind), "use oauth2 or basic, or give a token")
	}
	c.address = u.Scheme + "://" + u.Host
	r := &restCatalog{catalog: c}
	r.transport, err = newTransport(c)
	return r, err
}

// auth returns a property of PyIceberg's auth block, whose keys have _ in a file and - in a variable.
func (r *restCatalog) auth(key string) string {
	return r.get("auth."+key, "auth."+variableForm(key))
}

func (r *restCatalog) options(ctx context.Context) ([]rest.Option, error) {
	credential := r.get("credential")
	if secret := r.auth("oauth2.client_secret"); secret != "" {
		credential = r.auth("oauth2.client_id") + ":" + secret
	}
	opts := []rest.Option{
		rest.WithCustomTransport(r.transport), rest.WithAdditionalProps(r.clientProperties()),
		rest.WithWarehouseLocation(r.get("warehouse")), rest.WithPrefix(r.get("prefix")),
		rest.WithOAuthToken(r.get("token")), rest.WithCredential(credential), rest.WithScope(cmp.Or(r.auth("oauth2.scope"), r.get("scope"))),
		rest.WithAudience(r.get("audience")), rest.WithResource(r.get("resource")),
	}
	if text := cmp.Or(r.auth("oauth2.token_url"), r.get("oauth2-server-uri", "rest.authorization-url")); text != "" {
		u, err := url.Parse(text)
		if err != nil || u.Host == "" {
			return nil, r.mistake("has an oauth2-server-uri that is not a URL", "give the whole address of the token endpoint")
		}
		opts = append(opts, rest.WithAuthURI(u))
	}
	if r.get("auth.type") == "basic" {
		pair := base64.StdEncoding.EncodeToString([]byte(r.auth("basic.username") + ":" + r.auth("basic.password")))
		opts = append(opts, rest.WithHeaders(map[string]string{"Authorization": "Basic " + pair}))
	}
	if r.enabled("rest.sigv4-enabled") {
		config, err := r.awsConfig(ctx, "client")
		if err != nil {
			return nil, err
		}
		opts = append(opts, rest.WithAwsConfig(config),
			rest.WithSigV4RegionSvc(cmp.Or(r.get("rest.signing-region"), config.Region), cmp.Or(r.get("rest.signing-name"), "execute-api")))
	}
	return opts, nil
}

func (r *restCatalog) connect(ctx context.Context) (*rest.Catalog, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.client != nil || time.Now().Before(r.retryAt) {
		return r.client, r.failure
	}
	opts, err := r.options(ctx)
	if err != nil {
		return nil, err
	}
	a := &answer{}
	client, err := rest.NewCatalog(a.in(ctx), r.name, r.get("uri"), opts...)
	if err = r.judge(a, err); errors.Is(err, errNotFound) {
		err = r.failed(errors.New(a.message()))
	}
	if err != nil {
		if ctx.Err() == nil {
			r.failure, r.retryAt = err, time.Now().Add(respite)
		}
		return nil, err
	}
	var config struct{ Defaults, Overrides map[string]string }
	if err := json.Unmarshal(a.body, &config); err != nil {
		return nil, r.failed(err)
	}
	r.secrets.addProperties(config.Defaults)
	r.secrets.addProperties(config.Overrides)
	r.client, r.defaults, r.overrides, r.failure = client, config.Defaults, config.Overrides, nil
	return client, nil
}

// ask runs a call of the client, and judges it by the server's last answer.
func (r *restCatalog) ask(ctx context.Context, a *answer, call func(context.Context, *rest.Catalog) error) error {
	client, err := r.connect(ctx)
	if err != nil {
		return err
	}
	// The server chooses the pages. The protocol starts them with an empty token, which this client does
	// not send with its size.
	return r.judge(a, call(client.SetPageSize(a.in(ctx), 0), client))
}

var absent = []string{"NoSuchTableException", "NoSuchIcebergTableException", "NoSuchViewException", "NoSuchNamespaceException"}

func (r *restCatalog) judge(a *answer, err error) error {
	const signIn = "check its token or credential, and what that may read"
	if request, ok := errors.AsType[*url.Error](err); ok {
		err = request.Err // without the URL
	}
	worded, isWorded := errors.AsType[*fault](err)
	switch {
	case errors.Is(err, errTaken), err == nil && a.status != 0:
		return nil
	case errors.Is(err, context.Canceled):
		return context.Canceled
	case isWorded:
		return worded
	case errors.Is(err, rest.ErrOAuthError):
		return cmp.Or(r.transport.signInFailure(), r.refused(err.Error(), signIn))
	case err == nil, errors.Is(err, rest.ErrEndpointNotSupported):
		// The client lists nothing, and asks nothing, where the server announces no such endpoint.
		return &fault{problem: fmt.Sprintf("%s does not offer the endpoint that this needs", r.catalog), is: rest.ErrEndpointNotSupported,
			remedy: "if it has views and does not announce them, set view-endpoints-supported: true"}
	case a.status == http.StatusUnauthorized, a.status == http.StatusForbidden, a.status == 419:
		return r.refused(a.message(), signIn)
	case a.status == http.StatusNotFound && slices.Contains(absent, a.fault().Type):
		return errNotFound
	case a.status == http.StatusNotFound:
		// A proxy, or a server under another path, says 404 of every table.
		return &fault{problem: fmt.Sprintf("%s did not know the request", r.catalog), detail: a.message(), remedy: "check its uri, warehouse and prefix"}
	case a.status > http.StatusOK:
		return r.failed(errors.New(a.message()))
	}
	return r.failed(err)
}

// loaded is the answer to loadTable and to loadView.
type loaded struct {
	Location    string            `json:"metadata-location"`
	Metadata    json.RawMessage   `json:"metadata"`
	Config      map[string]string `json:"config"`
	Credentials []struct {
		Prefix string
		Config map[string]string
	} `json:"storage-credentials"`
}

func (r *restCatalog) load(ctx context.Context, call func(context.Context, *rest.Catalog) error) (l loaded, err error) {
	a := &answer{take: true}
	if err := r.ask(ctx, a, call); err != nil {
		return l, err
	}
	if err := json.Unmarshal(a.body, &l); err != nil || !strings.HasPrefix(string(l.Metadata), "{") {
		return l, &fault{problem: fmt.Sprintf("%s sent an answer that holds no metadata", r.catalog), remedy: "check that its uri is that of an Iceberg REST catalog"}
	}
	return l, nil
}

// vended returns the credentials with the longest prefix of the metadata's location.
func (l *loaded) vended() (config map[string]string) {
	longest := -1
	for _, c := range l.Credentials {
		if len(c.Prefix) > longest && strings.HasPrefix(l.Location, c.Prefix) {
			longest, config = len(c.Prefix), c.Config
		}
	}
	return config
}

func (r *restCatalog) table(ctx context.Context, name lakeschema.Path, opts source.Options) (*lakeschema.Table, error) {
	l, err := r.load(ctx, func(ctx context.Context, client *rest.Catalog) error {
		_, err := client.LoadTable(ctx, name)
		return err
	})
	if err != nil {
		return nil, err
	}
	// The schema is in the answer, so most reads need no store.
	if opts.Dates || opts.Statistics {
		files := r.files.shared
		for _, layer := range []map[string]string{r.defaults, r.properties, r.overrides, l.Config, l.vended()} {
			r.secrets.addProperties(layer)
			files = files.With(storageProperties(layer))
		}
		opts.Store = files
	}
	return formats.ReadRegistered(ctx, cmp.Or(l.Location, directory.Location{Catalog: r.name, Name: name}.String()), l.Metadata, tableOptions(opts))
}

func (r *restCatalog) view(ctx context.Context, name lakeschema.Path) (directory.View, error) {
	l, err := r.load(ctx, func(ctx context.Context, client *rest.Catalog) error {
		_, err := client.LoadView(ctx, name)
		return err
	})
	return directory.View{Metadata: string(l.Metadata)}, err
}

func (r *restCatalog) namespaces(ctx context.Context, parent lakeschema.Path) (children []string, err error) {
	a := &answer{}
	err = r.ask(ctx, a, func(ctx context.Context, client *rest.Catalog) error {
		listed, err := client.ListNamespaces(ctx, parent)
		for _, namespace := range listed {
			// A server without nesting may pass over the parent, and list the top again.
			if len(namespace) > len(parent) && lakeschema.Path(namespace).Within(parent) {
				children = append(children, namespace[len(parent)])
			}
		}
		return err
	})
	// Or it refuses the question.
	if len(parent) > 0 && a.requests == 1 && slices.Contains([]int{http.StatusBadRequest, http.StatusNotAcceptable, http.StatusNotImplemented}, a.status) {
		return nil, nil
	}
	slices.Sort(children)
	return slices.Compact(children), err
}

func (r *restCatalog) names(ctx context.Context, namespace lakeschema.Path, views bool) (names []string, err error) {
	if len(namespace) == 0 {
		return nil, nil
	}
	err = r.ask(ctx, &answer{}, func(ctx context.Context, client *rest.Catalog) error {
		list := client.ListTables
		if views {
			list = client.ListViews
		}
		for name, err := range list(ctx, namespace) {
			if err != nil {
				return err
			}
			names = append(names, lakeschema.Path(name).Last())
		}
		return nil
	})
	return names, err
}

func (r *restCatalog) iceberg(ctx context.Context) (icecatalog.Catalog, error) {
	return r.connect(ctx)
}

func (r *restCatalog) close() error {
	r.transport.base.CloseIdleConnections()
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.client == nil {
		return nil
	}
	return r.client.Close()
}
