package main

import (
	"context"
	"os"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"gocloud.dev/blob/s3blob"

	"github.com/rowmill/rowmill/adapter/blob"
)

// openBucket opens "bucket/path". That is no URL, so that a glob may hold a question mark.
func openBucket(ctx context.Context, s *session, address string) (files, error) {
	name, path, _ := strings.Cut(address, "/")
	if name == "" || path == "" || strings.ContainsAny(name, ":@") {
		return files{}, usagef("the URL must be s3://BUCKET/PATH; credentials come from the environment")
	}
	client, err := s3Client(ctx)
	if err != nil {
		return files{}, err
	}
	bucket, err := s3blob.OpenBucket(ctx, client, name, nil)
	if err != nil {
		return files{}, err
	}
	s.onEnd(bucket.Close)
	return files{store: blob.Store(bucket), path: path, bucket: "s3://" + name + "/"}, nil
}

// s3Client signs in to a server of the user's own with the keys in the environment and nothing else.
// For any other, it is configured as AWS's own tools are.
func s3Client(ctx context.Context) (*s3.Client, error) {
	endpoint, key := os.Getenv("AWS_ENDPOINT_URL"), os.Getenv("AWS_ACCESS_KEY_ID")
	settings := aws.Config{
		BaseEndpoint: &endpoint,
		Region:       os.Getenv("AWS_REGION"),
		Credentials:  credentials.NewStaticCredentialsProvider(key, os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")),
	}
	if endpoint == "" || key == "" {
		var err error
		if settings, err = config.LoadDefaultConfig(ctx); err != nil {
			return nil, err
		}
	}
	return s3.NewFromConfig(settings, func(o *s3.Options) {
		if o.Region == "" {
			o.Region = "us-east-1"
		}
		o.UsePathStyle, o.DisableLogOutputChecksumValidationSkipped = o.BaseEndpoint != nil, true
	}), nil
}
