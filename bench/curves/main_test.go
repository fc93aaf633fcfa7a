package main

import (
	"encoding/xml"
	"strings"
	"testing"
)

func TestDrawsEachPolicyAndTheBound(t *testing.T) {
	var out strings.Builder
	err := draw(strings.NewReader(`{"cells":[
		{"trace":"a/<b>.csv","policy":"ladder","rounds":1,"mean_best":8,"clairvoyant":{"mean_best":4}},
		{"trace":"a/<b>.csv","policy":"ladder","rounds":10,"mean_best":2,"clairvoyant":{"mean_best":0}}]}`), &out)
	if err != nil {
		t.Fatal(err)
	}
	if err := xml.Unmarshal([]byte(out.String()), new(struct{})); err != nil {
		t.Errorf("the figure is not well-formed: %v", err)
	}
	for _, want := range []string{`points="0.0,38.0 230.0,152.0 "`, `points="0.0,114.0 230.0,190.0 "`, "&lt;b&gt;"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("no %s in\n%s", want, &out)
		}
	}
}
