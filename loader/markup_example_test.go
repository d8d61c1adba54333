package loader_test

import (
	"context"
	"log"
	"os"
	"strings"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

func ExampleMarkdownTo() {
	in := strings.NewReader("item,price\nsalt | pepper,2.5\ntea,\n")
	if _, err := flow.Extract(extractor.CSVFrom(in)).Load(loader.MarkdownTo(os.Stdout)).Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// | item | price |
	// | --- | --: |
	// | salt \| pepper | 2.5 |
	// | tea | *null* |
}

func ExampleHTMLTo() {
	in := strings.NewReader("item,price\nfish & chips,9.5\n")
	if _, err := flow.Extract(extractor.CSVFrom(in)).Load(loader.HTMLTo(os.Stdout).Fragment()).Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// <table>
	// <thead><tr><th>item</th><th class="number">price</th></tr></thead>
	// <tbody>
	// <tr><td>fish &amp; chips</td><td class="number">9.5</td></tr>
	// </tbody>
	// </table>
}
