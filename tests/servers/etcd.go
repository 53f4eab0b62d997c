package servers

import (
	"fmt"
	"net/http"
	"os/exec"
	"runtime"
	"time"
)

// Etcd starts a cluster of one member and returns its client URL.
func Etcd(t Owner) (endpoint string) {
	t.Helper()
	program := Program(t, "etcd")
	endpoint, peer := "http://"+loopback(FreePort(t)), "http://"+loopback(FreePort(t))
	cmd := exec.Command(program, "--name=test", "--data-dir="+t.TempDir(),
		"--listen-client-urls="+endpoint, "--advertise-client-urls="+endpoint,
		"--listen-peer-urls="+peer, "--initial-advertise-peer-urls="+peer, "--initial-cluster=test="+peer,
		"--heartbeat-interval=10", "--election-timeout=100")
	cmd.Env = []string{"ETCD_UNSUPPORTED_ARCH=" + runtime.GOARCH} // and none of the user's ETCD_ settings
	Start(t, cmd).Await(t, func() error { return httpOK(endpoint + "/health") })
	return endpoint
}

func httpOK(url string) error {
	reply, err := (&http.Client{Timeout: 5 * time.Second}).Get(url)
	if err != nil {
		return err
	}
	defer reply.Body.Close()
	if reply.StatusCode != http.StatusOK {
		return fmt.Errorf("GET %s: %s", url, reply.Status)
	}
	return nil
}
