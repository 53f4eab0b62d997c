package store

import (
	"context"
	"net/url"
	"time"
)

// OpenImpatient is Open for S3 with another limit on stalls.
func OpenImpatient(ctx context.Context, rawURL string, stall time.Duration) (Bucket, error) {
	u, err := url.Parse(rawURL)
	if err != nil {
		return nil, err
	}
	config, err := parseS3(u)
	if err != nil {
		return nil, err
	}
	config.stall = stall
	return openS3(ctx, config)
}
