package main

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"net"
	"time"
)

// cipherSuite is the one that Go prefers in TLS 1.3, where it cannot be configured. So wrk offers no other, and the
// peers accept no other.
const cipherSuite = tls.TLS_AES_128_GCM_SHA256

// certificate is the self-signed P-256 certificate that all sides of a row serve.
type certificate struct {
	File  string // holds the certificate and its key
	roots *x509.CertPool
}

func (*certificate) CipherSuite() string { return tls.CipherSuiteName(cipherSuite) }

func (l *lab) newCertificate() *certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	l.must(err)
	template := &x509.Certificate{
		DNSNames: []string{shopHost}, NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(1, 0, 0),
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	l.must(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	l.must(err)

	text := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(text)
	text = append(text, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private})...)
	return &certificate{File: l.file("certificate.pem", text), roots: roots}
}

// handshake fails the row unless the server agrees on the same version and cipher as the other sides.
func (l *lab) handshake(with *server, socket net.Conn) *tls.Conn {
	conn := tls.Client(socket, &tls.Config{ServerName: shopHost, RootCAs: with.certificate.roots, MinVersion: tls.VersionTLS13})
	l.must(conn.Handshake())
	if chosen := conn.ConnectionState().CipherSuite; chosen != cipherSuite {
		l.Fatalf("%s chose %s, not %s", with.name, tls.CipherSuiteName(chosen), tls.CipherSuiteName(cipherSuite))
	}
	return conn
}
