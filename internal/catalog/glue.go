package catalog

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	icecatalog "github.com/apache/iceberg-go/catalog"
	iceglue "github.com/apache/iceberg-go/catalog/glue"
	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/service/glue"
	"github.com/aws/aws-sdk-go-v2/service/glue/types"
	"github.com/aws/smithy-go"

	"lakeplan/lakeschema"
)

// glueStore asks Glue itself, since iceberg-go's client sees only Iceberg tables.
type glueStore struct {
	*catalog
	config aws.Config
	client *glue.Client
	id     *string

	mu      sync.Mutex
	checked bool
}

func newGlue(c *catalog) (backend, error) {
	g := &glueStore{catalog: c}
	var err error
	if g.config, err = c.awsConfig(context.Background(), "glue", "client"); err != nil {
		return nil, err
	}
	if g.config.Region == "" {
		return nil, c.mistake("has no region", "set glue.region, or AWS_REGION")
	}
	c.address = "Glue in " + g.config.Region
	if endpoint := c.get("glue.endpoint"); endpoint != "" {
		g.config.BaseEndpoint = &endpoint
	}
	if id := c.get("glue.id"); id != "" {
		g.id = &id
	}
	g.client = glue.NewFromConfig(g.config, func(o *glue.Options) {
		o.Retryer = aws.NopRetryer{} // ask repeats
		o.HTTPClient = boundedClient{o.HTTPClient, c}
	})
	return &metastore{c, g}, nil
}

type boundedClient struct {
	glue.HTTPClient
	catalog *catalog
}

func (b boundedClient) Do(request *http.Request) (*http.Response, error) {
	response, err := b.HTTPClient.Do(request)
	if err == nil {
		response.Body = &boundedAnswer{ReadCloser: response.Body, catalog: b.catalog}
	}
	return response, err
}

// signIn finds the credentials once, so that their absence is not taken for a fault of Glue's.
func (g *glueStore) signIn(ctx context.Context) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.checked {
		return nil
	}
	_, err := g.config.Credentials.Retrieve(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if err != nil {
		return &fault{problem: "no AWS credentials are found for the catalog " + g.name, detail: err.Error(), is: errUnavailable,
			remedy: "set AWS_PROFILE or AWS_ACCESS_KEY_ID, or the catalog's glue.access-key-id and glue.secret-access-key"}
	}
	g.checked = true
	return nil
}

var deniedCodes = []string{"AccessDeniedException", "UnrecognizedClientException", "InvalidSignatureException", "ExpiredTokenException",
	"InvalidClientTokenId", "SignatureDoesNotMatch", "AccessDenied"}

func (g *glueStore) ask(ctx context.Context, request func(context.Context) error) error {
	err := g.call(ctx, func(ctx context.Context) error {
		if err := g.signIn(ctx); err != nil {
			return err
		}
		return repeat(ctx, func() (setback, error) {
			err := request(ctx)
			switch {
			case err == nil:
				return setback{}, nil
			case retry.IsErrorThrottles(retry.DefaultThrottles).IsErrorThrottle(err).Bool():
				return setback{throttled: true}, g.throttled(apiMessage(err))
			}
			return setback{passing: retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool()}, err
		})
	})
	api, answered := errors.AsType[smithy.APIError](err)
	switch {
	case !answered:
		return g.otherwise(err)
	case api.ErrorCode() == "EntityNotFoundException":
		return errNotFound
	case slices.Contains(deniedCodes, api.ErrorCode()):
		// The message about a signature goes on with the whole request.
		message, _, _ := strings.Cut(apiMessage(err), "\n")
		return g.refused(message, "check the credentials, and that they allow glue:GetDatabases, GetTables, GetTable and GetPartitions")
	}
	return g.failed(errors.New(apiMessage(err)))
}

func apiMessage(err error) string {
	if api, ok := errors.AsType[smithy.APIError](err); ok {
		return strings.TrimSuffix(api.ErrorCode()+": "+api.ErrorMessage(), ": ")
	}
	return err.Error()
}

// pages asks for one page after another. page returns the token of the next.
func (g *glueStore) pages(ctx context.Context, page func(ctx context.Context, token *string) (*string, error)) error {
	seen := map[string]bool{}
	for token := (*string)(nil); ; {
		err := g.ask(ctx, func(ctx context.Context) error {
			next, err := page(ctx, token)
			if err == nil {
				token = next
			}
			return err
		})
		if err != nil || aws.ToString(token) == "" {
			return err
		}
		if seen[*token] {
			return g.failed(errors.New("its listing goes round in a circle"))
		}
		seen[*token] = true
	}
}

func (g *glueStore) databases(ctx context.Context) (names []string, err error) {
	err = g.pages(ctx, func(ctx context.Context, token *string) (*string, error) {
		out, err := g.client.GetDatabases(ctx, &glue.GetDatabasesInput{CatalogId: g.id, NextToken: token})
		if err != nil {
			return nil, err
		}
		for _, database := range out.DatabaseList {
			names = append(names, aws.ToString(database.Name))
		}
		return out.NextToken, nil
	})
	return names, err
}

func (g *glueStore) entries(ctx context.Context, database string) (entries []entry, err error) {
	err = g.pages(ctx, func(ctx context.Context, token *string) (*string, error) {
		out, err := g.client.GetTables(ctx, &glue.GetTablesInput{CatalogId: g.id, DatabaseName: &database, NextToken: token})
		if err != nil {
			return nil, err
		}
		for i := range out.TableList {
			r := glueRecord(&out.TableList[i])
			entries = append(entries, entry{r.name, r.isView()})
		}
		return out.NextToken, nil
	})
	return entries, err
}

func (g *glueStore) record(ctx context.Context, database, name string) (*record, error) {
	t, err := g.getTable(ctx, g.id, &database, &name)
	if err == nil && t.TargetTable != nil && t.StorageDescriptor == nil {
		// A resource link stands for a table that another account shares.
		if t, err = g.getTable(ctx, t.TargetTable.CatalogId, t.TargetTable.DatabaseName, t.TargetTable.Name); errors.Is(err, errNotFound) {
			err = &fault{problem: "this is a link to a table that is gone, or no longer shared"}
		}
	}
	if err != nil {
		return nil, err
	}
	return glueRecord(t), nil
}

func (g *glueStore) getTable(ctx context.Context, id, database, name *string) (t *types.Table, err error) {
	err = g.ask(ctx, func(ctx context.Context) error {
		out, err := g.client.GetTable(ctx, &glue.GetTableInput{CatalogId: id, DatabaseName: database, Name: name})
		if err == nil {
			if t = out.Table; t == nil {
				return g.failed(errors.New("its answer holds no table"))
			}
		}
		return err
	})
	return t, err
}

// mostPartitions is the largest page that Glue gives.
const mostPartitions = 1000

func (g *glueStore) partitions(ctx context.Context, name lakeschema.Path, each func(partition)) error {
	return g.pages(ctx, func(ctx context.Context, token *string) (*string, error) {
		out, err := g.client.GetPartitions(ctx, &glue.GetPartitionsInput{
			CatalogId: g.id, DatabaseName: &name[0], TableName: &name[1], NextToken: token, MaxResults: aws.Int32(mostPartitions)})
		if err != nil {
			return nil, err
		}
		for _, p := range out.Partitions {
			each(partition{p.Values, glueStorage(p.StorageDescriptor)})
		}
		return out.NextToken, nil
	})
}

func glueRecord(t *types.Table) *record {
	r := &record{
		name: aws.ToString(t.Name), kind: aws.ToString(t.TableType), owner: aws.ToString(t.Owner), parameters: t.Parameters,
		storage: glueStorage(t.StorageDescriptor), partitionKeys: glueColumns(t.PartitionKeys),
		originalText: aws.ToString(t.ViewOriginalText), expandedText: aws.ToString(t.ViewExpandedText),
	}
	if t.ViewDefinition != nil {
		for _, dialect := range t.ViewDefinition.Representations {
			r.dialects = append(r.dialects, cmp.Or(aws.ToString(dialect.ViewExpandedText), aws.ToString(dialect.ViewOriginalText)))
		}
	}
	return r
}

func glueStorage(d *types.StorageDescriptor) storage {
	if d == nil {
		return storage{}
	}
	s := storage{location: aws.ToString(d.Location), inputFormat: aws.ToString(d.InputFormat), columns: glueColumns(d.Columns), bucketColumns: d.BucketColumns}
	if d.SerdeInfo != nil {
		s.serde, s.serdeParameters = aws.ToString(d.SerdeInfo.SerializationLibrary), d.SerdeInfo.Parameters
	}
	return s
}

func glueColumns(list []types.Column) (columns []column) {
	for _, c := range list {
		columns = append(columns, column{aws.ToString(c.Name), aws.ToString(c.Type), aws.ToString(c.Comment)})
	}
	return columns
}

func (g *glueStore) iceberg(context.Context) (icecatalog.Catalog, error) {
	return iceglue.NewCatalog(iceglue.WithAwsConfig(g.config), iceglue.WithAwsProperties(iceglue.AwsProperties(g.clientProperties())))
}

func (g *glueStore) close() error { return nil }
