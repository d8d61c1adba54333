"""The families of functions, each from a frame to one row. It runs ahead of polars_tasks.py."""

import polars as pl

price, quantity, status, country = pl.col("price"), pl.col("quantity"), pl.col("status"), pl.col("country")
order_id, customer_id, email, note = pl.col("order_id"), pl.col("customer_id"), pl.col("email"), pl.col("note")


def conditionals(frame):
    return frame.select(
        points=pl.when(price < 20).then(1).when(price < 100).then(quantity).otherwise(0).sum(),
        label=pl.when("gift").then(pl.lit("gift")).otherwise(status).max(),
        unpaid=pl.when(status != "paid").then(status).count(),
        billed=pl.max_horizontal(quantity, 6).sum(),
        remark=pl.coalesce(note, country).max(),
    )


def integers(frame):
    return frame.select(
        checks=((order_id * 31 + customer_id) % 97).sum(),
        shares=(customer_id // quantity).sum(),
        gaps=(customer_id - order_id).abs().sum(),
    )


def floats(frame):
    return frame.select(
        net=(price * quantity / 1.19).round(2).sum().round(),
        roots=price.sqrt().sum().round(),
        logs=price.log().sum().round(),
        whole=price.floor().sum(),
    )


def decimals(frame):
    def number(text, scale):
        return pl.lit(text).cast(pl.Decimal(10, scale))

    # A product has the larger of its operands' scales, so the rate brings the places that it needs.
    exact = pl.col("exact")
    return frame.with_columns(exact=price.cast(pl.Decimal(10, 2))).select(
        gross=(exact * quantity + number("4.95", 2)).sum(),
        tax=(exact * number("0.19", 4)).round(2, mode="half_away_from_zero").sum(),
    )


def strings(frame):
    return frame.select(
        upper=email.str.to_uppercase().max(),
        replaced=note.str.replace_all("door", "gate house", literal=True).str.len_chars().sum(),
        joined=pl.concat_str(country, status, separator="-").max(),
        part=email.str.slice(4, 4).max(),
        gifts=note.str.contains("gift", literal=True).sum(),
        trimmed=note.str.strip_chars().max(),
    )


def regexps(frame):
    return frame.select(
        entrances=note.str.contains("(front|back) (door|gate)").sum(),
        valid=email.str.contains(r"^[a-z0-9.]+@[a-z]+\.[a-z]{2,}$").sum(),
        number=email.str.extract("([0-9]+)@", 1).max(),
        cleaned=note.str.replace_all('[,"]+', "").str.len_chars().sum(),
    )


def dates(frame):
    t = pl.col("t").dt
    return frame.select(t=pl.col("created_at").str.to_datetime("%Y-%m-%dT%H:%M:%SZ", time_zone="UTC", cache=False)).select(
        parts=(t.year().cast(pl.Int64) + t.month() + t.weekday()).sum(),
        month=t.truncate("1mo").max(),
        due=t.offset_by("1mo").max(),
        written=t.strftime("%d.%m.%Y").max(),
        hours=t.convert_time_zone("Europe/Oslo").dt.hour().sum(),
    )


def casts(frame):
    return frame.select(
        ids=customer_id.cast(pl.String).cast(pl.Int64).sum(),
        highest=price.cast(pl.String).cast(pl.Float64).max(),
        items=quantity.cast(pl.Int16).sum(),
        numeric=note.cast(pl.Int64, strict=False).count(),
    )


def json_paths(frame):
    customer = pl.Struct({"email": pl.String, "address": pl.Struct({"country": pl.String})})
    parcel = pl.Struct({"grams": pl.Int64, "tags": pl.List(pl.String)})
    c, p = pl.col("customer").struct, pl.col("parcel").struct
    return frame.select(pl.col("customer").str.json_decode(customer), pl.col("parcel").str.json_decode(parcel)).select(
        email=c["email"].max(),
        country=c["address"].struct["country"].max(),
        grams=p["grams"].sum(),
        tag=p["tags"].list.first().max(),
    )


def lists(frame):
    words = pl.col("words").list
    return frame.select(words=note.str.split(" ")).select(
        gifts=words.contains("gift").sum(),
        different=words.n_unique().sum(),
        least=words.sort().list.first().max(),
        opening=words.head(2).list.join("-").max(),
    )


def explode(frame):
    tags = frame.select(quantity, tag=pl.col("parcel").struct["tags"]).explode("tag", empty_as_null=False, keep_nulls=False)
    return tags.select(tags=pl.len(), items=quantity.sum(), last=pl.col("tag").max())


FAMILIES = {
    family.__name__.replace("_", "-"): family
    for family in (conditionals, integers, floats, decimals, strings, regexps, dates, casts, json_paths, lists, explode)
}
