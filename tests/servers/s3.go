package servers

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	bucket = "cistern"
	region = "us-east-1"
)

// S3 starts SeaweedFS. It returns the URL of an empty store, and the variables,
// as NAME=value, that hold the only keys it accepts.
func S3(t Owner) (storeURL string, env []string) {
	t.Helper()
	program, dir := Program(t, "weed"), t.TempDir()
	id, secret := rand.Text(), rand.Text()
	env = []string{"AWS_ACCESS_KEY_ID=" + id, "AWS_SECRET_ACCESS_KEY=" + secret, "AWS_SESSION_TOKEN="}

	args := []string{
		"server", "-s3", "-dir=" + dir, "-ip=127.0.0.1", "-ip.bind=127.0.0.1",
		"-master.telemetry=false", "-s3.port.iceberg=0",
		"-master.peers=none", // no election
		"-volume.max=100", "-volume.minFreeSpace=0",
		"-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock",
	}
	port := 0
	for _, flag := range []string{
		"master.port", "master.port.grpc", "volume.port", "volume.port.grpc",
		"filer.port", "filer.port.grpc", "s3.port.grpc", "s3.port",
	} {
		port = FreePort(t)
		args = append(args, fmt.Sprintf("-%s=%d", flag, port))
		if service, ok := strings.CutSuffix(flag, ".port.grpc"); ok {
			// No flag moves these sockets, and a kill leaves them behind.
			socket := fmt.Sprintf("/tmp/seaweedfs-%s-grpc-%d.sock", service, port)
			t.Cleanup(func() { _ = os.Remove(socket) })
		}
	}
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = dir, append([]string{"HOME=" + dir, "TMPDIR=" + dir}, env...)
	cmd.Env = append(cmd.Env, "WEED_MASTER_VOLUME_GROWTH_COPY_1=1") // one volume at a time, not seven
	process := Start(t, cmd)

	client, err := minio.New(loopback(port), &minio.Options{Creds: credentials.NewStaticV4(id, secret, ""), Region: region, MaxRetries: 1})
	if err != nil {
		t.Fatal(err)
	}
	// The port answers before data can be written. Version 4.18 then takes one
	// write, and holds up the next until its master is 15 seconds old, which no
	// flag changes. So wait for two, with short attempts to avoid its back-off.
	for range 2 {
		process.Await(t, func() error {
			ctx, cancel := context.WithTimeout(t.Context(), time.Second)
			defer cancel()
			err := client.MakeBucket(ctx, bucket, minio.MakeBucketOptions{})
			if err == nil || minio.ToErrorResponse(err).StatusCode == http.StatusConflict {
				_, err = client.PutObject(ctx, bucket, "ready", strings.NewReader("ready"), 5, minio.PutObjectOptions{})
			}
			return err
		})
	}
	return fmt.Sprintf("s3://%s/warehouse?endpoint=http://%s&region=%s", bucket, loopback(port), region), env
}

// Setenv sets variables such as those of S3 in this process, until the test ends.
func Setenv(t testing.TB, env []string) {
	for _, variable := range env {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}
