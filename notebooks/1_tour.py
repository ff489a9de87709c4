# Databricks notebook source
# MAGIC %md
# MAGIC # A tour of a corpus
# MAGIC What words does it hold, and what would more text bring?
# MAGIC
# MAGIC Install the `lnre-spark` wheel as a library of the cluster, or as a dependency of the
# MAGIC serverless environment. Do not install pyspark: the platform has its own.

# COMMAND ----------

dbutils.widgets.text("corpus", "", "Corpus: a table, or a path in a volume")
dbutils.widgets.text("text", "text", "Text column")
dbutils.widgets.text("out", "", "Folder in a volume for the results (optional)")

# COMMAND ----------

import lnre_spark as lnre

out = dbutils.widgets.get("out")
corpus = lnre.Corpus.read(spark, dbutils.widgets.get("corpus"), text=dbutils.widgets.get("text"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## The profile
# MAGIC One pass counts the tokens and documents of every word. The forecast checks itself on a
# MAGIC tenth and a hundredth of the documents.

# COMMAND ----------

result = lnre.profile(corpus)
displayHTML(result._repr_html_())

# COMMAND ----------

# MAGIC %md
# MAGIC ## The words are a DataFrame
# MAGIC Bursty words have many tokens in few documents. They are what echo adjustment discounts.

# COMMAND ----------

bursty = result.words.where("df >= 3").selectExpr("*", "round(tf / df, 1) as tokens_per_document")
display(bursty.orderBy("tokens_per_document", "word", ascending=False).limit(20))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Your own questions
# MAGIC The spectra are small and on the driver, so further forecasts need no Spark. What would a
# MAGIC million documents bring, and how much text would double the vocabulary?

# COMMAND ----------

display(lnre.forecast(result.spectra, documents=[1e6]))
display(lnre.text_needed(result.spectra, types=2 * result.spectra.token.V))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Keep the results

# COMMAND ----------

if out:
    result.save(out)
