package main

import (
	"net"
	"strings"
	"testing"
)

func TestReachable(t *testing.T) {
	for ip, want := range map[string]string{
		"0.0.0.0": "host:9060", "::": "host:9060", "127.0.0.1": "127.0.0.1:9060", "::1": "[::1]:9060",
	} {
		if got := reachable(&net.TCPAddr{IP: net.ParseIP(ip), Port: 9060}, "host"); got != want {
			t.Errorf("a listener on %s is advertised as %s, want %s", ip, got, want)
		}
	}
}

func TestEmptyListenAddressIsRefused(t *testing.T) {
	p := &process{}
	defer p.close()
	if _, err := p.listen(listenFlags{}, 0, "--port"); err == nil || !strings.Contains(err.Error(), "--listen is empty") {
		t.Errorf("got %v", err)
	}
}
