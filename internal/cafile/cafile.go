// Package cafile reads the certificates of the authorities that a TLS client trusts.
package cafile

import (
	"crypto/x509"
	"fmt"
	"os"
)

// Read reads a PEM file. For an empty path it returns nil, which crypto/tls takes for the system's roots.
func Read(path string) (*x509.CertPool, error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(text) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return roots, nil
}
