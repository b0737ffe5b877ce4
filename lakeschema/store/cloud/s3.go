package cloud

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"lakeplan/lakeschema/store"
)

var amazon = vendor{
	name: "S3", bucket: "bucket", endpoint: "s3.endpoint", readsFromEnd: true, connect: connectS3,
	credentials: "AWS_PROFILE, or s3.access-key-id and s3.secret-access-key, or s3.anonymous for a public bucket",
}

func connectS3(p properties) (opener, error) {
	cfg, err := awsConfig(p)
	if err != nil {
		return nil, err
	}
	if address := p["s3.endpoint"]; address != "" {
		if _, err := endpoint("s3.endpoint", address); err != nil {
			return nil, err
		}
	}
	api := s3.NewFromConfig(cfg, func(o *s3.Options) {
		if address := p["s3.endpoint"]; address != "" {
			o.BaseEndpoint = &address
		}
		// Few compatible stores have a host name for each bucket.
		o.UsePathStyle = p.flag("s3.path-style-access", o.BaseEndpoint != nil && !p.flag("s3.force-virtual-addressing", false))
		o.Retryer, o.Logger = aws.NopRetryer{}, logging.Nop{}
		o.HTTPClient = bounded{o.HTTPClient}
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	return func(name string) (client, error) {
		c := &s3Client{api: api, bucket: name}
		c.region.Store(&cfg.Region)
		if p.flag("s3.requester-pays", false) {
			c.payer = types.RequestPayerRequester
		}
		return c, nil
	}, nil
}

func awsConfig(p properties) (aws.Config, error) {
	transport := awshttp.NewBuildableClient().WithTransportOptions(tune)
	if address := p["s3.proxy-uri"]; address != "" {
		proxy, err := url.Parse(address)
		if err != nil {
			return aws.Config{}, errors.New("s3.proxy-uri is not a URL")
		}
		transport = transport.WithTransportOptions(func(t *http.Transport) { t.Proxy = http.ProxyURL(proxy) })
	}
	options := []func(*config.LoadOptions) error{
		config.WithHTTPClient(transport), config.WithLogger(logging.Nop{}), config.WithRegion(p.first("s3.region", "client.region")),
		config.WithSharedConfigProfile(p.first("s3.profile-name", "client.profile-name")),
	}
	group := "client."
	if p.first("s3.access-key-id", "s3.secret-access-key") != "" {
		group = "s3."
	}
	anonymous := p.flag("s3.anonymous", false)
	switch id, secret := p[group+"access-key-id"], p[group+"secret-access-key"]; {
	case anonymous:
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	case id != "" && secret != "":
		options = append(options, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(id, secret, p[group+"session-token"])))
	case id != "" || secret != "":
		return aws.Config{}, &credentialError{"only one of " + group + "access-key-id and " + group + "secret-access-key is set"}
	}
	cfg, err := config.LoadDefaultConfig(context.Background(), options...)
	if err != nil {
		return cfg, &credentialError{err.Error()}
	}
	cfg.Region = cmp.Or(cfg.Region, "us-east-1")
	if anonymous {
		return cfg, nil
	}
	if role := p.first("s3.role-arn", "client.role-arn"); role != "" {
		cfg.Credentials = aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(sts.NewFromConfig(cfg), role, func(o *stscreds.AssumeRoleOptions) {
			o.RoleSessionName = cmp.Or(p.first("s3.role-session-name", "client.role-session-name"), "lakeplan")
		}))
	}
	cfg.Credentials = awsCredentials{cfg.Credentials}
	return cfg, nil
}

// awsCredentials tells a failure to get credentials from a failure of S3.
type awsCredentials struct{ aws.CredentialsProvider }

func (c awsCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := c.CredentialsProvider.Retrieve(ctx)
	if err == nil {
		return found, nil
	}
	reason := cause(err)
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		reason = "the profile's credential_process failed" // the error quotes its output
	} else if strings.Contains(err.Error(), "EC2 IMDS") {
		reason = "none are in the environment, a profile or the machine's role"
	} else if answer, ok := errors.AsType[smithy.APIError](err); ok {
		reason = "AWS answered " + answer.ErrorCode()
	}
	return found, &credentialError{reason}
}

type s3Client struct {
	api    *s3.Client
	bucket string
	payer  types.RequestPayer
	region atomic.Pointer[string]
}

// call makes a request, and makes it again if S3 answers that the bucket is in another region.
func (c *s3Client) call(send func(region func(*s3.Options)) error) error {
	for moved := false; ; moved = true {
		region := *c.region.Load()
		err := send(func(o *s3.Options) { o.Region = region })
		response, ok := errors.AsType[*awshttp.ResponseError](err)
		if !ok || response.Response == nil || response.HTTPStatusCode() < 300 {
			return err
		}
		if actual := response.Response.Header.Get("X-Amz-Bucket-Region"); actual != "" && actual != region && !moved {
			c.region.Store(&actual)
			continue
		}
		code := ""
		if answer, ok := errors.AsType[smithy.APIError](err); ok {
			code = answer.ErrorCode()
		}
		r := refused(response.Response.Response, code)
		r.noKey, r.noBucket = code == "NoSuchKey", code == "NoSuchBucket"
		return r
	}
}

func (c *s3Client) get(ctx context.Context, key string, offset, length int64) (d *download, err error) {
	err = c.call(func(region func(*s3.Options)) error {
		out, err := c.api.GetObject(ctx, &s3.GetObjectInput{Bucket: &c.bucket, Key: &key, Range: new(byteRange(offset, length)), RequestPayer: c.payer}, region)
		if err == nil {
			d = &download{
				body: out.Body, length: *cmp.Or(out.ContentLength, new(int64(-1))), contentRange: aws.ToString(out.ContentRange),
				etag: aws.ToString(out.ETag), modified: aws.ToTime(out.LastModified),
			}
		}
		return err
	})
	return d, err
}

func (c *s3Client) head(ctx context.Context, key string) (entry store.Entry, err error) {
	err = c.call(func(region func(*s3.Options)) error {
		out, err := c.api.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &c.bucket, Key: &key, RequestPayer: c.payer}, region)
		if err == nil {
			entry = store.Entry{Size: aws.ToInt64(out.ContentLength), Modified: aws.ToTime(out.LastModified)}
		}
		return err
	})
	return entry, err
}

func (c *s3Client) list(ctx context.Context, q query) (page, error) {
	in := &s3.ListObjectsV2Input{Bucket: &c.bucket, Prefix: &q.prefix, MaxKeys: &q.limit, RequestPayer: c.payer}
	if !q.recursive {
		in.Delimiter = new("/")
	}
	if q.token != "" {
		in.ContinuationToken = &q.token
	} else if q.after != "" && !strings.HasSuffix(c.bucket, "--x-s3") { // directory buckets have no order
		in.StartAfter = &q.after
	}
	var out *s3.ListObjectsV2Output
	err := c.call(func(region func(*s3.Options)) (err error) {
		out, err = c.api.ListObjectsV2(ctx, in, region)
		return err
	})
	switch {
	case err != nil:
		return page{}, err
	case out.IsTruncated == nil:
		return page{}, errNotAListing
	case *out.IsTruncated && aws.ToString(out.NextContinuationToken) == "":
		return page{}, errors.New("the listing is cut short, and does not say how to go on")
	}
	var p page
	if *out.IsTruncated {
		p.next = *out.NextContinuationToken
	}
	for _, folder := range out.CommonPrefixes {
		p.entries = append(p.entries, store.Entry{Name: aws.ToString(folder.Prefix), Dir: true})
	}
	for _, item := range out.Contents {
		p.entries = append(p.entries, store.Entry{Name: aws.ToString(item.Key), Size: aws.ToInt64(item.Size), Modified: aws.ToTime(item.LastModified)})
	}
	return p, nil
}
