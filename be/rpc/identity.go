package rpc

import (
	"crypto/ed25519"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"time"
)

// peerName is in every peer's certificate: membership counts, not the host.
const peerName = "node.cistern.invalid"

// peerTLS returns mutual TLS for either end. Every peer derives the same
// authority from the warehouse's secret and signs a fresh key of its own with
// it, so there is nothing to distribute and the secret is never sent.
func peerTLS(secret []byte) (*tls.Config, error) {
	seed, err := hkdf.Key(sha256.New, secret, nil, "cistern peer authority", ed25519.SeedSize)
	if err != nil {
		return nil, err
	}
	authorityKey := ed25519.NewKeyFromSeed(seed)
	// The dates span all time, so that a wrong clock locks no one out.
	since, until := time.Unix(0, 0), time.Date(9999, 12, 31, 0, 0, 0, 0, time.UTC)

	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "Cistern warehouse"},
		NotBefore: since, NotAfter: until,
		IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, authorityKey.Public(), authorityKey)
	if err != nil {
		return nil, err
	}
	authority, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, err
	}

	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	own, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{
		DNSNames:  []string{peerName},
		NotBefore: since, NotAfter: until,
		KeyUsage:    x509.KeyUsageDigitalSignature,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}, authority, public, authorityKey)
	if err != nil {
		return nil, err
	}

	trusted := x509.NewCertPool()
	trusted.AddCert(authority)
	return &tls.Config{
		MinVersion:   tls.VersionTLS13,
		Certificates: []tls.Certificate{{Certificate: [][]byte{own}, PrivateKey: private}},
		ServerName:   peerName,
		RootCAs:      trusted,
		ClientCAs:    trusted,
		ClientAuth:   tls.RequireAndVerifyClientCert,
	}, nil
}
