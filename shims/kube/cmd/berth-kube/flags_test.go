package main

import (
	"strings"
	"testing"
)

func TestBadFlagsAreNamed(t *testing.T) {
	for args, part := range map[string]string{
		"serve":                     `no arguments, and got "serve"`,
		"--berth-url=127.0.0.1:1":   "--berth-url",
		"--scheduler-names=":        "--scheduler-names",
		"--scheduler-names=berth,":  "--scheduler-names",
		"--config-maps=a,,b":        "--config-maps",
		"--binds=0":                 "--binds",
		"--kube-api-qps=NaN":        "--kube-api-qps",
		"--lease-duration=1s":       "2s or more",
		"--lease-duration=whenever": "--lease-duration",
	} {
		if _, err := parseFlags([]string{args}); err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%s gives the error %v, which should name %s", args, err, part)
		}
	}
}

func TestDefaultsTrustNoAnnotationCreateNoPodAndStayOnLoopback(t *testing.T) {
	f, err := parseFlags(nil)
	if err != nil || f.TrustUser || f.PlaceholderImage != "" || !strings.HasPrefix(f.listen, "127.0.0.1:") {
		t.Errorf("the defaults are %+v, with the error %v", f, err)
	}
}
