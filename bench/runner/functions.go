package main

import (
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
)

var (
	orderID, customerID = expr.Col("order_id"), expr.Col("customer_id")
	price, quantity     = expr.Col("price"), expr.Col("quantity")
	status, country     = expr.Col("status"), expr.Col("country")
	email, note         = expr.Col("email"), expr.Col("note")
)

func countTrue(condition expr.Expr) expr.Aggregate { return condition.Cast(entry.Int64Type).Sum() }

func conditionals(f flow.Flow) flow.Flow {
	return f.Aggregate(
		expr.When(price.Lt(20), 1).When(price.Lt(100), quantity).Else(0).Sum().As("points"),
		expr.When(expr.Col("gift"), "gift").Else(status).Max().As("label"),
		status.NullIf("paid").Count().As("unpaid"),
		expr.Greatest(quantity, 6).Sum().As("billed"),
		expr.Coalesce(note, country).Max().As("remark"))
}

func integers(f flow.Flow) flow.Flow {
	return f.Aggregate(
		orderID.Mul(31).Add(customerID).Mod(97).Sum().As("checks"),
		customerID.IntDiv(quantity).Sum().As("shares"),
		customerID.Sub(orderID).Abs().Sum().As("gaps"))
}

func floats(f flow.Flow) flow.Flow {
	f = f.Aggregate(
		price.Mul(quantity).Div(1.19).Round(2).Sum().As("net"),
		price.Sqrt().Sum().As("roots"),
		price.Ln().Sum().As("logs"),
		price.Floor().Sum().As("whole"))
	for _, sum := range []string{"net", "roots", "logs"} {
		f = f.With(sum, expr.Col(sum).Round(0))
	}
	return f
}

func decimals(f flow.Flow) flow.Flow {
	exact := expr.Col("exact")
	return f.With("exact", price.Cast(entry.DecimalType(10, 2))).Aggregate(
		exact.Mul(quantity).Add(4.95).Sum().As("gross"),
		exact.Mul(0.19).Round(2).Sum().As("tax"))
}

func texts(f flow.Flow) flow.Flow {
	return f.Aggregate(
		email.Upper().Max().As("upper"),
		note.Replace("door", "gate house").Len().Sum().As("replaced"),
		expr.Concat(country, "-", status).Max().As("joined"),
		email.Slice(4, 4).Max().As("part"),
		countTrue(note.Contains("gift")).As("gifts"),
		note.Trim().Max().As("trimmed"))
}

func regexps(f flow.Flow) flow.Flow {
	return f.Aggregate(
		countTrue(note.Matches(`(front|back) (door|gate)`)).As("entrances"),
		countTrue(email.Matches(`^[a-z0-9.]+@[a-z]+\.[a-z]{2,}$`)).As("valid"),
		email.Find(`([0-9]+)@`, 1).Max().As("number"),
		note.ReplaceMatches(`[,"]+`, "").Len().Sum().As("cleaned"))
}

func dates(f flow.Flow) flow.Flow {
	t := expr.Col("created_at")
	return f.Aggregate(
		t.Year().Add(t.Month()).Add(t.Weekday()).Sum().As("parts"),
		t.StartOf(expr.Month).Max().As("month"),
		t.AddPeriods(1, expr.Month).Max().As("due"),
		t.FormatTime("02.01.2006").Max().As("written"),
		t.InZone("Europe/Oslo").Hour().Sum().As("hours"))
}

func casts(f flow.Flow) flow.Flow {
	return f.Aggregate(
		customerID.Cast(entry.StringType).Cast(entry.Int64Type).Sum().As("ids"),
		price.Cast(entry.StringType).Cast(entry.Float64Type).Max().As("highest"),
		quantity.Cast(entry.Int16Type).Sum().As("items"),
		note.TryCast(entry.Int64Type).Count().As("numeric"))
}

func jsonPaths(f flow.Flow) flow.Flow {
	customer, parcel := expr.Col("customer"), expr.Col("parcel")
	return f.With("customer", customer.Cast(entry.JSONType)).With("parcel", parcel.Cast(entry.JSONType)).Aggregate(
		customer.Get("email").Max().As("email"),
		customer.Get("address.country").Max().As("country"),
		parcel.Get("grams").Sum().As("grams"),
		parcel.Get("tags.0").Max().As("tag"))
}

func lists(f flow.Flow) flow.Flow {
	words := expr.Col("words")
	return f.With("words", note.Split(" ")).Aggregate(
		countTrue(words.Contains("gift")).As("gifts"),
		words.Unique().Len().Sum().As("different"),
		words.Sorted().Get("0").Max().As("least"),
		words.Slice(0, 2).Join("-").Max().As("opening"))
}

func hashes(f flow.Flow) flow.Flow {
	return f.Aggregate(email.MD5().Max().As("md5"), email.SHA1().Max().As("sha1"), email.SHA256().Max().As("sha256"))
}

func explode(f flow.Flow) flow.Flow {
	return f.With("tag", expr.Col("parcel").Get("tags")).Explode("tag").
		Aggregate(expr.Count().As("tags"), quantity.Sum().As("items"), expr.Col("tag").Max().As("last"))
}
