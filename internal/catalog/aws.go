package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/smithy-go/logging"
)

// awsConfig takes the properties of the first family that has them, and else AWS's usual settings.
func (c *catalog) awsConfig(ctx context.Context, families ...string) (aws.Config, error) {
	opts := []func(*config.LoadOptions) error{config.WithLogger(logging.Nop{}), config.WithRetryer(func() aws.Retryer {
		return retry.NewStandard(func(o *retry.StandardOptions) { o.RateLimiter = ratelimit.None })
	})}
	get := func(key string) string { return cmp.Or(c.get(key), c.files.properties[key]) }
	for _, family := range slices.Backward(families) {
		if region := get(family + ".region"); region != "" {
			opts = append(opts, config.WithRegion(region))
		}
		if profile := get(family + ".profile-name"); profile != "" {
			opts = append(opts, config.WithSharedConfigProfile(profile))
		}
		key, secret := get(family+".access-key-id"), get(family+".secret-access-key")
		if (key == "") != (secret == "") {
			return aws.Config{}, c.mistake("has half of a key", fmt.Sprintf("give both %s.access-key-id and %[1]s.secret-access-key", family))
		}
		if key != "" {
			opts = append(opts, config.WithCredentialsProvider(credentials.NewStaticCredentialsProvider(key, secret, get(family+".session-token"))))
		}
	}
	loaded, err := config.LoadDefaultConfig(ctx, opts...)
	if err == nil {
		loaded.Credentials = discreetCredentials{loaded.Credentials, c.secrets}
	}
	return loaded, err
}

// discreetCredentials keeps what a provider finds out of every error, also once it has been renewed.
type discreetCredentials struct {
	aws.CredentialsProvider
	secrets *secrets
}

func (d discreetCredentials) Retrieve(ctx context.Context) (aws.Credentials, error) {
	found, err := d.CredentialsProvider.Retrieve(ctx)
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		err = errors.New("the profile's credential_process failed") // the SDK's error quotes its output
	}
	d.secrets.add(found.SecretAccessKey)
	d.secrets.add(found.SessionToken)
	return found, err
}
