package access

import (
	"net/netip"
	"regexp"
	"strings"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/like"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

const (
	anyHost   = "%"
	localHost = "localhost"
)

// wildAddress is an IPv4 or an IPv6 address with the wildcards of LIKE.
var wildAddress = regexp.MustCompile(`^([0-9.%_]{1,15}|[0-9a-f%_]{0,4}:[0-9a-f:%_]{1,38})$`)

// checkHost refuses a pattern that Admits could not enforce. Names are never looked up.
func checkHost(pattern string) error {
	_, notAddress := netip.ParseAddr(pattern)
	_, notNetwork := netip.ParsePrefix(pattern)
	if pattern == localHost || notAddress == nil || notNetwork == nil || strings.ContainsAny(pattern, "%_") && wildAddress.MatchString(pattern) {
		return nil
	}
	return sqlerr.New(sqlerr.NotSupported, "An account's host must be '%%', 'localhost', an IP address, "+
		"a pattern such as '10.1.%%' or a network such as '10.1.0.0/16'")
}

// Admits reports whether an account, which may be nil, can log in from a host:port.
func Admits(a *catalog.Account, remote string) bool {
	if a == nil || Host(a) == anyHost {
		return a != nil
	}
	from, err := netip.ParseAddrPort(remote)
	if err != nil {
		return false
	}
	address := from.Addr().Unmap().WithZone("")
	if a.Host == localHost {
		return address.IsLoopback()
	}
	if network, err := netip.ParsePrefix(a.Host); err == nil {
		return network.Contains(address)
	}
	if one, err := netip.ParseAddr(a.Host); err == nil && !strings.Contains(a.Host, "%") {
		return one.Unmap() == address
	}
	return like.Compile([]byte(a.Host), []byte(`\`)).Match([]byte(address.String()))
}
