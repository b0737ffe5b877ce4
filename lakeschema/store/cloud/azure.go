package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/blob"
	"github.com/Azure/azure-sdk-for-go/sdk/storage/azblob/container"

	"lakeplan/lakeschema/store"
)

var microsoft = vendor{
	name: "Azure Storage", bucket: "container", endpoint: "adls.endpoint", connect: connectAzure,
	credentials: "adls.account-key, adls.sas-token or AZURE_STORAGE_CONNECTION_STRING, or run az login, or set adls.anonymous for a public container",
}

// azureDomains are those to which a location alone can send credentials.
var azureDomains = []string{".core.windows.net", ".core.usgovcloudapi.net", ".core.chinacloudapi.cn", ".fabric.microsoft.com"}

// account is a container and the account that has it, as in container@name.dfs.core.windows.net.
type account struct {
	properties
	container, name, host string
	// configured is set unless the settings that name no account are meant for another one.
	configured bool
}

// connectAzure reaches Data Lake Storage accounts by the Blob API too, which serves both kinds.
func connectAzure(p properties) (opener, error) {
	identity := sync.OnceValues(func() (azcore.TokenCredential, error) {
		if p["adls.client-secret"] != "" {
			return azidentity.NewClientSecretCredential(p["adls.tenant-id"], p["adls.client-id"], p["adls.client-secret"], nil)
		}
		return azidentity.NewDefaultAzureCredential(nil)
	})
	named := cmp.Or(p.first("adls.account-name", "adls.auth.shared-key.account.name"), os.Getenv("AZURE_STORAGE_ACCOUNT_NAME"), os.Getenv("AZURE_STORAGE_ACCOUNT"))
	return func(authority string) (client, error) {
		a := account{properties: p}
		a.container, a.host, _ = strings.Cut(authority, "@")
		a.name, _, _ = strings.Cut(cmp.Or(a.host, named), ".")
		a.configured = named == "" || named == a.name
		api, err := a.open(identity)
		return azureClient{api}, err
	}, nil
}

// setting returns a property that may be followed by the account's host or name.
func (a account) setting(key string) string {
	if own := a.first(key+"."+a.host, key+"."+a.name, key+"."+strings.Replace(a.host, ".blob.", ".dfs.", 1)); own != "" || !a.configured {
		return own
	}
	return a.properties[key]
}

func (a account) open(identity func() (azcore.TokenCredential, error)) (*container.Client, error) {
	options := &container.ClientOptions{ClientOptions: policy.ClientOptions{Transport: bounded{sharedClient()}, Retry: policy.RetryOptions{MaxRetries: -1}}}
	connection, sas := a.setting("adls.connection-string"), a.setting("adls.sas-token")
	key := cmp.Or(a.setting("adls.account-key"), a.setting("adls.auth.shared-key.account.key"))
	anonymous := a.flag("adls.anonymous", false)
	if connection+sas+key+a.first("adls.token", "adls.client-secret") == "" && a.configured && !anonymous {
		connection, sas = os.Getenv("AZURE_STORAGE_CONNECTION_STRING"), os.Getenv("AZURE_STORAGE_SAS_TOKEN")
		key = cmp.Or(os.Getenv("AZURE_STORAGE_ACCOUNT_KEY"), os.Getenv("AZURE_STORAGE_KEY"))
	}
	// A connection string brings its own endpoint, where a container of the same name is another one.
	if connection != "" && (a.name == "" || !strings.Contains(connection, "AccountName=") || strings.Contains(connection+";", "AccountName="+a.name+";")) {
		api, err := container.NewClientFromConnectionString(connection, a.container, options)
		if err != nil {
			return nil, &credentialError{"the connection string is malformed"}
		}
		return api, nil
	}
	address, err := a.address()
	switch {
	case err != nil:
		return nil, err
	case sas != "":
		return container.NewClientWithNoCredential(address+"?"+strings.TrimPrefix(sas, "?"), options)
	case key != "":
		shared, err := container.NewSharedKeyCredential(a.name, key)
		if err != nil {
			return nil, &credentialError{"the account key is not base64"}
		}
		return container.NewClientWithSharedKeyCredential(address, shared, options)
	case anonymous:
		return container.NewClientWithNoCredential(address, options)
	case !strings.HasPrefix(address, "https:"):
		return nil, &credentialError{"a Microsoft Entra token is not sent without TLS"}
	}
	return container.NewClient(address, azureToken{fixed: a.properties["adls.token"], identity: identity}, options)
}

// address returns the container's URL.
func (a account) address() (string, error) {
	if a.name == "" {
		return "", errors.New("the location names no account, as container@account.dfs.core.windows.net does, and adls.account-name is not set")
	}
	service := a.first("adls.endpoint", "adls.blob-storage-authority")
	switch {
	case strings.ContainsAny(a.name+a.host, `#?@:\`):
		return "", errors.New("the account's host is not a plain host name")
	case service == "" && !strings.Contains(a.host, "."):
		service = a.name + ".blob.core.windows.net"
	case service == "" && slices.ContainsFunc(azureDomains, func(domain string) bool { return strings.HasSuffix(a.host, domain) }):
		service = strings.Replace(a.host, ".dfs.", ".blob.", 1)
	case service == "":
		return "", fmt.Errorf("%s is not one of Azure's hosts, so it must be given as adls.endpoint", a.host)
	case strings.HasPrefix(service, "."):
		service = a.name + service
	}
	if !strings.Contains(service, "://") {
		service = cmp.Or(a.properties["adls.blob-storage-scheme"], "https") + "://" + service
	}
	u, err := endpoint("adls.endpoint", service)
	if err != nil {
		return "", err
	}
	// An emulator has the account in the path.
	if host := u.Hostname(); u.Path == "" && (net.ParseIP(host) != nil || !strings.Contains(host, ".")) {
		u.Path = "/" + a.name
	}
	return u.String() + "/" + url.PathEscape(a.container), nil
}

// azureToken tells a failure to get credentials from a failure of the store.
type azureToken struct {
	fixed    string
	identity func() (azcore.TokenCredential, error)
}

func (t azureToken) GetToken(ctx context.Context, options policy.TokenRequestOptions) (token azcore.AccessToken, err error) {
	if t.fixed != "" {
		return azcore.AccessToken{Token: t.fixed, ExpiresOn: time.Now().Add(time.Hour)}, nil
	}
	identity, err := t.identity()
	if err == nil {
		token, err = identity.GetToken(ctx, options)
	}
	if err != nil {
		return token, &credentialError{err.Error()}
	}
	return token, nil
}

type azureClient struct{ api *container.Client }

func azureError(err error) error {
	answer, ok := errors.AsType[*azcore.ResponseError](err)
	if !ok {
		return err
	}
	r := refused(answer.RawResponse, answer.ErrorCode)
	r.noKey, r.noBucket = r.code == "BlobNotFound", r.code == "ContainerNotFound"
	return r
}

// marksFolder knows the empty blob that stands for a folder, under a hierarchical namespace and for Hadoop.
func marksFolder(metadata map[string]*string) bool {
	for key, text := range metadata {
		if strings.EqualFold(key, "hdi_isfolder") {
			return strings.EqualFold(value(text), "true")
		}
	}
	return false
}

func value[T any](p *T) T { return *cmp.Or(p, new(T)) }

func (c azureClient) get(ctx context.Context, key string, offset, length int64) (*download, error) {
	out, err := c.api.NewBlobClient(key).DownloadStream(ctx, &blob.DownloadStreamOptions{Range: blob.HTTPRange{Offset: offset, Count: length}})
	if err != nil {
		return nil, azureError(err)
	}
	return &download{
		body: out.Body, length: *cmp.Or(out.ContentLength, new(int64(-1))), contentRange: value(out.ContentRange),
		etag: string(value(out.ETag)), modified: value(out.LastModified), folder: marksFolder(out.Metadata),
	}, nil
}

func (c azureClient) head(ctx context.Context, key string) (store.Entry, error) {
	out, err := c.api.NewBlobClient(key).GetProperties(ctx, nil)
	return store.Entry{Dir: marksFolder(out.Metadata), Size: value(out.ContentLength), Modified: value(out.LastModified)}, azureError(err)
}

func (c azureClient) list(ctx context.Context, q query) (page, error) {
	var marker *string
	if q.token != "" {
		marker = &q.token
	}
	include := container.ListBlobsInclude{Metadata: true}
	var p page
	var items []*container.BlobItem
	if q.recursive {
		out, err := c.api.NewListBlobsFlatPager(&container.ListBlobsFlatOptions{Prefix: &q.prefix, Marker: marker, MaxResults: &q.limit, Include: include}).NextPage(ctx)
		if err != nil || out.Segment == nil {
			return page{}, cmp.Or(azureError(err), errNotAListing)
		}
		items, p.next = out.Segment.BlobItems, value(out.NextMarker)
	} else {
		out, err := c.api.NewListBlobsHierarchyPager("/", &container.ListBlobsHierarchyOptions{Prefix: &q.prefix, Marker: marker, MaxResults: &q.limit, Include: include}).NextPage(ctx)
		if err != nil || out.Segment == nil {
			return page{}, cmp.Or(azureError(err), errNotAListing)
		}
		items, p.next = out.Segment.BlobItems, value(out.NextMarker)
		for _, folder := range out.Segment.BlobPrefixes {
			p.entries = append(p.entries, store.Entry{Name: value(folder.Name), Dir: true})
		}
	}
	for _, item := range items {
		about := value(item.Properties)
		p.entries = append(p.entries, store.Entry{
			Name: value(item.Name), Dir: marksFolder(item.Metadata), Size: value(about.ContentLength), Modified: value(about.LastModified),
		})
	}
	return p, nil
}
