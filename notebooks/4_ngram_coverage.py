# Databricks notebook source
# MAGIC %md
# MAGIC # N-gram coverage
# MAGIC What do cutoffs save in a trigram model's size, and what do they cost in coverage and
# MAGIC perplexity?
# MAGIC
# MAGIC Install the `lnre-spark` wheel as a library of the cluster, or as a dependency of the
# MAGIC serverless environment. Do not install pyspark: the platform has its own.

# COMMAND ----------

dbutils.widgets.text("corpus", "", "Corpus: a table, or a path in a volume")
dbutils.widgets.text("text", "text", "Text column")
dbutils.widgets.text("cutoffs", "0-0,0-1,1-1,1-2", "Cutoff settings")
dbutils.widgets.dropdown("smoothing", "kn", ["kn", "katz"], "Smoothing")
dbutils.widgets.text("out", "", "Folder in a volume for the results (optional)")

# COMMAND ----------

import lnre_spark as lnre

out = dbutils.widgets.get("out")
corpus = lnre.Corpus.read(spark, dbutils.widgets.get("corpus"), text=dbutils.widgets.get("text"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## All settings from one count
# MAGIC The setting `1-2` drops bigrams seen once and trigrams seen at most twice.

# COMMAND ----------

result = lnre.ngrams(
    corpus,
    cutoffs=dbutils.widgets.get("cutoffs").split(","),
    smoothing=dbutils.widgets.get("smoothing"),
)
displayHTML(result._repr_html_())

# COMMAND ----------

# MAGIC %md
# MAGIC ## The numbers
# MAGIC Coverage is the share of test words scored by a trigram, a bigram or a unigram; the rest is
# MAGIC OOV.

# COMMAND ----------

display(result.coverage)

# COMMAND ----------

# MAGIC %md
# MAGIC ## Keep the results
# MAGIC Pass `arpa=True` above to get the models too, as files that KenLM loads.

# COMMAND ----------

if out:
    result.save(out)
