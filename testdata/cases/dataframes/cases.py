"""DataFrame jobs on local[2] with one planted cause of slowness each. truth.json has how long each took, and when cured."""
import time

from pyspark.sql import Window
from pyspark.sql import functions as F

ORDER_SCHEMA = "id long, customer long, placed timestamp, amount double, note string"


def orders(spark, rows):
    return spark.range(0, rows, 1, 4).select(
        "id", (F.col("id") * 7919 % 50_000).alias("customer"),
        F.timestamp_seconds(1_790_000_000 + F.col("id") % 60 * 86_400).alias("placed"),
        (F.col("id") % 9973 / 10).alias("amount"), F.md5(F.col("id").cast("string")).alias("note"))


def prepare(spark, data):
    orders(spark, 6_000_000).write.parquet(f"{data}/orders")
    saved = spark.read.parquet(f"{data}/orders")
    saved.withColumn("day", F.to_date("placed")).repartition("day").write.partitionBy("day").parquet(f"{data}/orders_by_day")
    spark.range(50_000).select(F.col("id").alias("customer"), (F.col("id") % 12).alias("region")).write.parquet(f"{data}/customers")
    saved.filter("id < 3000000").repartition(4).write.csv(f"{data}/csv", header=True)
    saved.filter("id < 3000000").coalesce(1).write.csv(f"{data}/gzip", header=True, compression="gzip")
    saved.filter("id < 100000").coalesce(2).write.option("maxRecordsPerFile", 40).parquet(f"{data}/crumbs")
    saved.filter("id < 100000").coalesce(2).write.parquet(f"{data}/compact")


def digest(column, rounds=1):
    for _ in range(rounds):
        column = F.sha2(F.col(column) if isinstance(column, str) else column, 512)
    return column


def drain(frame):
    frame.write.format("noop").mode("overwrite").save()


def duplicate_keys(spark, data, slow):
    history = spark.read.parquet(f"{data}/customers").withColumn("version", F.explode(F.sequence(F.lit(1), F.lit(40))))
    history.write.mode("overwrite").parquet(f"{data}/customer_history")
    history = spark.read.parquet(f"{data}/customer_history")
    joined = spark.read.parquet(f"{data}/orders").join(history if slow else history.filter("version = 40"), "customer")
    joined.groupBy("region").agg(F.sum("amount"), F.max(F.xxhash64("note", "version"))).collect()


def range_join(spark, data, slow):
    bands = spark.range(1000).select(F.col("id").alias("band"), F.col("id").alias("low"), (F.col("id") + 1).alias("high"))
    some = spark.read.parquet(f"{data}/orders").filter("id % 3 = 0")
    on = (F.col("amount") >= F.col("low")) & (F.col("amount") < F.col("high")) if slow else F.floor("amount") == F.col("low")
    some.join(bands, on).groupBy("band").count().collect()


def row_udf(spark, data, slow):
    shout = F.udf(lambda text: text.upper(), "string") if slow else F.upper
    spark.read.parquet(f"{data}/orders").agg(F.max(shout("note"))).collect()


def no_cache(spark, data, slow):
    totals = spark.read.parquet(f"{data}/orders").groupBy("customer").agg(F.max(digest("note")).alias("key"), F.sum("amount").alias("sum"))
    totals = totals if slow else totals.cache()
    for least in (0, 1000, 20_000, 50_000):
        totals.filter(F.col("sum") > least).agg(F.max("key")).collect()


def no_pruning(spark, data, slow):
    day = F.date_format("placed", "yyyy-MM-dd") == "2026-10-01" if slow else F.col("day") == "2026-10-01"
    spark.read.parquet(f"{data}/orders_by_day").filter(day).agg(F.sum("amount"), F.max("note")).collect()


def global_window(spark, data, slow):
    window = (Window if slow else Window.partitionBy("customer")).orderBy("customer", "note")
    drain(spark.read.parquet(f"{data}/orders").select(digest(F.lag("note").over(window))))


def one_gzip(spark, data, slow):
    frame = spark.read.csv(f"{data}/{'gzip' if slow else 'csv'}", header=True, schema=ORDER_SCHEMA)
    frame.agg(F.max(digest("note", 2)), F.max("placed")).collect()


def shuffled_join(spark, data, slow):
    joined = spark.read.parquet(f"{data}/orders").join(spark.read.parquet(f"{data}/customers"), "customer")
    joined.groupBy("region").agg(F.sum("amount"), F.max("note"), F.max("placed")).collect()


def job_per_key(spark, data, slow):
    some = spark.read.parquet(f"{data}/compact")
    if slow:
        for customer in range(100):
            some.filter(F.col("customer") == customer).agg(F.sum("amount")).collect()
    else:
        some.filter("customer < 100").groupBy("customer").agg(F.sum("amount")).collect()


def busy_driver(spark, data, slow):
    frame = spark.read.parquet(f"{data}/orders")
    frame.agg(F.max("note")).collect()
    time.sleep(9 if slow else 0)
    frame.groupBy("customer").count().count()


def scattered_write(spark, data, slow):
    some = spark.read.parquet(f"{data}/compact").withColumn("day", F.to_date("placed"))
    (some.repartition(25) if slow else some.repartition("day")).write.mode("overwrite").partitionBy("day").parquet(f"{data}/out")


def crumbs(spark, data, slow):
    spark.read.parquet(f"{data}/{'crumbs' if slow else 'compact'}").groupBy("customer").agg(F.sum("amount")).count()


def inferred_schema(spark, data, slow):
    frame = spark.read.csv(f"{data}/csv", header=True, **({"inferSchema": True} if slow else {"schema": ORDER_SCHEMA}))
    frame.agg(F.sum("amount")).collect()


def column_by_column(spark, data, slow):
    frame, columns = spark.read.parquet(f"{data}/compact"), {f"c{n}": F.col("amount") + n for n in range(400)}
    for name, column in columns.items() if slow else ():
        frame = frame.withColumn(name, column)
    (frame if slow else frame.withColumns(columns)).agg(F.sum("c399")).collect()


def many_partitions(spark, data, slow):
    spark.read.parquet(f"{data}/compact").groupBy("customer").agg(F.sum("amount").alias("sum")).agg(F.max("sum")).collect()


def hot_key(spark, data, slow):
    key = F.when(F.col("id") % 20 > 0, 0).otherwise(F.col("customer")) if slow else F.col("customer")
    frame = spark.read.parquet(f"{data}/orders").filter("id < 4000000").withColumn("key", key)
    drain(frame.select(digest(F.lag("note").over(Window.partitionBy("key").orderBy("id")), 3)))


def collect_all(spark, data, slow):
    some = spark.read.parquet(f"{data}/orders").filter("id < 1500000")
    (some if slow else some.agg(F.sum("amount"))).collect()


CASES = {
    "duplicate-keys": (duplicate_keys, ["exploding-join"], {}),
    "range-join": (range_join, ["nested-loop-join"], {}),
    "row-udf": (row_udf, ["python-udf"], {}),
    "no-cache": (no_cache, ["repeated-work"], {}),
    "no-pruning": (no_pruning, ["unpruned-scan"], {}),
    "global-window": (global_window, ["single-partition"], {}),
    "one-gzip": (one_gzip, ["single-partition"], {}),
    "shuffled-join": (shuffled_join, ["missed-broadcast"], {"spark.sql.autoBroadcastJoinThreshold": "-1"}),
    "job-per-key": (job_per_key, ["driver-loop"], {}),
    "busy-driver": (busy_driver, ["driver-gap"], {}),
    "scattered-write": (scattered_write, ["small-writes"], {}),
    "crumbs": (crumbs, ["small-files"], {}),
    "inferred-schema": (inferred_schema, ["schema-inference"], {}),
    "column-by-column": (column_by_column, ["long-planning", "driver-gap"], {}),
    "many-partitions": (many_partitions, ["tiny-tasks"], {"spark.sql.shuffle.partitions": "3000", "spark.sql.adaptive.enabled": "false"}),
    "hot-key": (hot_key, ["skew"], {}),
    "collect-all": (collect_all, ["large-result"], {}),
}
