"""Jobs with one planted cause of slowness each. truth.json has how long each took, with the cause and without.

A case is (function, the rules that name its cause, the settings of its slow run). A function takes a session, the
data's folder and whether to be slow. The cases in LOCAL ran on local[2], those in CONNECT through a Spark Connect
server on local[2], and those in CLUSTER on two executors with a core each. SETUP chooses the set.
"""
import os
import sys
import time

from pyspark.sql import functions as F

CLICKS = "id long, visitor long, page string, at timestamp, ms int, agent string"


def prepare(spark, data):
    spark.range(0, 5_000_000, 1, 4).selectExpr(
        "id", "id * 104729 % 200000 visitor", "concat('/p/', id % 4001) page",
        "timestamp_seconds(1780000000 + id div 2) at", "int(id * 31 % 5000) ms", "sha1(string(id)) agent",
    ).write.orc(f"{data}/clicks")
    clicks = spark.read.orc(f"{data}/clicks")
    clicks.withColumn("day", F.to_date("at")).write.partitionBy("day").json(f"{data}/by_day")
    clicks.filter("id < 2000000").repartition(4).write.json(f"{data}/json")
    clicks.filter("id < 2000000").coalesce(1).write.json(f"{data}/gz", compression="gzip")
    clicks.filter("id < 60000").coalesce(2).write.option("maxRecordsPerFile", 12).json(f"{data}/crumbs")
    clicks.filter("id < 60000").repartition(2).write.json(f"{data}/few")
    spark.range(4001).selectExpr("concat('/p/', id) page", "id % 17 section").write.orc(f"{data}/pages")
    spark.range(200_000).selectExpr("id visitor", "explode(sequence(1, 15)) seen", "id % 9 country") \
        .write.orc(f"{data}/visits")


def views(spark, data, *names):
    for name in names:
        spark.read.orc(f"{data}/{name}").createOrReplaceTempView(name)


def drain(frame):
    frame.write.format("noop").mode("overwrite").save()


def sql_duplicates(spark, data, slow):
    views(spark, data, "clicks", "visits")
    spark.sql(f"""SELECT country, max(crc32(concat(agent, seen))) FROM clicks c JOIN visits v
        ON c.visitor = v.visitor {'' if slow else 'AND v.seen = 15'} GROUP BY 1""").collect()


def sql_or_join(spark, data, slow):
    views(spark, data, "clicks", "pages")
    on = "c.page = p.page OR c.agent = p.page" if slow else "c.page = p.page"
    spark.sql(f"SELECT section, count(*) FROM clicks c JOIN pages p ON {on} WHERE id < 150000 GROUP BY 1").collect()


def sql_between(spark, data, slow):
    views(spark, data, "clicks")
    on = "c.ms BETWEEN b.id * 10 AND b.id * 10 + 9" if slow else "c.ms div 10 = b.id"
    spark.sql(f"SELECT b.id, count(*) FROM clicks c LEFT JOIN range(500) b ON {on} GROUP BY 1").collect()


def sql_udf(spark, data, slow):
    views(spark, data, "clicks")
    spark.udf.register("last_part", lambda page: int(page.rsplit("/", 1)[1]), "int")
    number = "last_part(page)" if slow else "int(substring_index(page, '/', -1))"
    spark.sql(f"SELECT {number} % 10, avg(ms) FROM clicks GROUP BY 1").collect()


def pandas_groups(spark, data, slow):
    some = spark.read.orc(f"{data}/clicks").filter("visitor < 8000").select("visitor", "ms")
    if slow:
        drain(some.groupBy("visitor").applyInPandas(lambda rows: rows.nlargest(1, "ms"), some.schema))
    else:
        drain(some.groupBy("visitor").agg(F.max("ms")))


def json_three_times(spark, data, slow):
    parsed = spark.read.schema(CLICKS).json(f"{data}/json").select("page", F.sha2("agent", 512).alias("key"))
    latest = parsed.groupBy("page").agg(F.max("key").alias("key"))
    latest = latest if slow else latest.cache()
    for name in ("a", "b", "c"):
        latest.write.mode("overwrite").parquet(f"{data}/copy_{name}")


def sql_union_of_scans(spark, data, slow):
    spark.read.schema(CLICKS).json(f"{data}/json").createOrReplaceTempView("events")
    if slow:
        text = " UNION ALL ".join(f"SELECT count(*) FROM events WHERE ms % 5 = {n}" for n in range(5))
    else:
        text = "SELECT ms % 5, count(*) FROM events GROUP BY 1"
    spark.sql(text).collect()


def json_partitions(spark, data, slow):
    spark.read.schema(CLICKS + ", day date").json(f"{data}/by_day").createOrReplaceTempView("events")
    day = "to_date(at)" if slow else "day"
    spark.sql(f"SELECT count(*), max(agent) FROM events WHERE {day} = '2026-06-10'").collect()


def cast_in_filter(spark, data, slow):
    where = "substring(string(at), 1, 13) = '2026-06-10 05'" if slow else \
        "at >= '2026-06-10 05:00:00' AND at < '2026-06-10 06:00:00'"
    spark.read.orc(f"{data}/clicks").filter(where).agg(F.max("agent"), F.max("page")).collect()


def coalesce_one(spark, data, slow):
    rare = spark.read.orc(f"{data}/clicks").filter("sha2(sha2(agent, 512), 512) LIKE '000%'")
    (rare.coalesce(1) if slow else rare.repartition(1)).write.mode("overwrite").csv(f"{data}/out")


def sql_global_rank(spark, data, slow):
    views(spark, data, "clicks")
    over = "ORDER BY page, agent" if slow else "PARTITION BY page ORDER BY agent"
    drain(spark.sql(f"SELECT md5(concat(agent, rank() OVER ({over}))) FROM clicks"))


def gzipped_json(spark, data, slow):
    frame = spark.read.schema(CLICKS).json(f"{data}/{'gz' if slow else 'json'}")
    frame.groupBy("page").agg(F.max("at"), F.max(F.sha2("agent", 512))).collect()


def merge_hint(spark, data, slow):
    views(spark, data, "clicks", "pages")
    hint = "/*+ MERGE(p) */" if slow else ""
    spark.sql(f"""SELECT {hint} section, sum(length(agent)), max(at) FROM clicks c LEFT JOIN pages p USING (page)
        GROUP BY 1""").collect()


def count_per_page(spark, data, slow):
    spark.read.schema(CLICKS).json(f"{data}/few").createOrReplaceTempView("events")
    if slow:
        for page in range(40):
            spark.sql(f"SELECT count(*) FROM events WHERE page = '/p/{page}'").collect()
    else:
        spark.sql("SELECT page, count(*) FROM events GROUP BY 1").collect()


def polling_driver(spark, data, slow):
    clicks = spark.read.orc(f"{data}/clicks")
    for column in ("ms", "visitor", "at"):
        clicks.agg(F.max(column)).collect()
        time.sleep(2.5 if slow else 0)


def folder_per_page(spark, data, slow):
    some = spark.read.orc(f"{data}/clicks").filter("id < 300000 AND id % 4001 < 900")
    some = some.withColumn("part", F.col("id") % (4001 if slow else 4))
    some.write.mode("overwrite").partitionBy("part").orc(f"{data}/out")


def json_crumbs(spark, data, slow):
    spark.read.schema(CLICKS).json(f"{data}/{'crumbs' if slow else 'few'}").groupBy("page").count().collect()


def inferred_json(spark, data, slow):
    reader = spark.read if slow else spark.read.schema(CLICKS)
    reader.json(f"{data}/json").agg(F.sum("ms")).collect()


def repartitioned(spark, data, slow):
    some = spark.read.schema(CLICKS).json(f"{data}/few").repartition(2500 if slow else 4)
    some.groupBy("page").count().collect()


def null_key(spark, data, slow):
    views(spark, data, "clicks")
    key = "IF(id % 10 > 0, NULL, visitor)" if slow else "visitor"
    drain(spark.sql(f"""SELECT sha2(sha2(first(agent) OVER (PARTITION BY k ORDER BY id), 512), 512)
        FROM (SELECT *, {key} k FROM clicks)"""))


def to_pandas(spark, data, slow):
    some = spark.read.orc(f"{data}/clicks").filter("id < 1000000")
    (some if slow else some.groupBy("page").count()).toPandas()


def collect_rows(spark, data, slow):
    some = spark.read.orc(f"{data}/clicks").filter("id < 2000000")
    (some if slow else some.groupBy("page").count()).collect()


def through_connect(job):
    def run(_, data, slow):
        from pyspark.sql.connect.session import SparkSession
        os.environ["SPARK_CONNECT_MODE_ENABLED"] = "1"
        client = SparkSession("sc://127.0.0.1:15811", "analyst")
        SparkSession._set_default_and_active_session(client)
        try:
            job(client, data, slow)
        finally:
            client.stop()
            os.environ.pop("SPARK_CONNECT_MODE_ENABLED", None)
    return run


LOCAL = {
    "sql-duplicates": (sql_duplicates, ["exploding-join"], {}),
    "sql-or-join": (sql_or_join, ["nested-loop-join"], {}),
    "pandas-groups": (pandas_groups, ["python-udf"], {}),
    "json-three-times": (json_three_times, ["repeated-work"], {}),
    "sql-union-of-scans": (sql_union_of_scans, ["repeated-work"], {}),
    "json-partitions": (json_partitions, ["unpruned-scan"], {}),
    "cast-in-filter": (cast_in_filter, ["unpruned-scan"], {}),
    "coalesce-one": (coalesce_one, ["single-partition"], {}),
    "gzipped-json": (gzipped_json, ["single-partition"], {}),
    "polling-driver": (polling_driver, ["driver-gap"], {}),
    "folder-per-page": (folder_per_page, ["small-writes"], {}),
    "json-crumbs": (json_crumbs, ["small-files"], {}),
    "repartitioned": (repartitioned, ["tiny-tasks"], {}),
    "null-key": (null_key, ["skew"], {}),
    "to-pandas": (to_pandas, ["large-result"], {"spark.sql.execution.arrow.pyspark.enabled": "false"}),
}
CONNECT = {
    "connect-udf": (through_connect(sql_udf), ["python-udf"], {}),
    "connect-loop": (through_connect(count_per_page), ["driver-loop"], {}),
    "connect-inference": (through_connect(inferred_json), ["schema-inference"], {}),
    "connect-collect": (through_connect(collect_rows), ["large-result"], {}),
}
CLUSTER = {
    "cluster-between": (sql_between, ["nested-loop-join"], {}),
    "cluster-merge-hint": (merge_hint, ["missed-broadcast"], {}),
    "cluster-global-rank": (sql_global_rank, ["single-partition"], {}),
}
CASES, settings = {
    "local": (LOCAL, {}),
    "connect": (CONNECT, {"spark.plugins": "org.apache.spark.sql.connect.SparkConnectPlugin",
                          "spark.connect.grpc.binding.address": "127.0.0.1",
                          "spark.connect.grpc.binding.port": "15811"}),
    "cluster": (CLUSTER, {"spark.master": "local-cluster[2,1,2048]", "spark.executor.memory": "2g"}),
}[os.environ.get("SETUP", "local")]
# The recorder starts every session with these settings.
sys.modules["__main__"].BASE.update(settings)
