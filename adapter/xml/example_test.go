package xml_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/rowmill/rowmill/adapter/xml"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func ExampleReadFrom() {
	feed := strings.NewReader(`<rss><channel><item id="7"><title>Rain</title></item></channel></rss>`)
	f := flow.Extract(xml.ReadFrom(feed).Elements("item")).Load(loader.NDJSONTo(os.Stdout))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"@id":"7","title":"Rain"}
}

func ExampleWrite() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	path := filepath.Join(dir, "cities.xml")
	f := flow.Extract(extractor.CSVFrom(strings.NewReader("@id,name\n1,Oslo\n"))).Load(xml.Write(path).Elements("cities", "city"))
	if _, err := f.Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(string(text))
	// Output:
	// <?xml version="1.0" encoding="UTF-8"?>
	// <cities xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance">
	// <city id="1"><name>Oslo</name></city>
	// </cities>
}
