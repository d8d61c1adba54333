package elastic

import (
	"encoding/base64"
	"strings"
	"testing"
)

func TestCloudID(t *testing.T) {
	for content, want := range map[string]string{
		"cloud.example$abc$kibana":          "https://abc.cloud.example:443",
		"cloud.example:9243$abc$kibana":     "https://abc.cloud.example:9243",
		"cloud.example:9243$abc:9244$other": "https://abc.cloud.example:9244",
		"cloud.example":                     "",
		"cloud.example$a@b":                 "",
	} {
		got, err := cloudAddress("name:" + base64.StdEncoding.EncodeToString([]byte(content)))
		if got != want || (err == nil) != (want != "") {
			t.Errorf("%s: got %q, %v, want %q", content, got, err, want)
		}
	}
	if _, err := ConnectCloud(t.Context(), "name:s3cret!"); err == nil || strings.Contains(err.Error(), "s3cret") {
		t.Errorf("got %v, want a refusal that does not repeat the text", err)
	}
}
