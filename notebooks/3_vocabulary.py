# Databricks notebook source
# MAGIC %md
# MAGIC # Choosing a vocabulary
# MAGIC Which data is worth having, and which words will cover tomorrow's text? With `date` and
# MAGIC `source` columns, the lists are tested on the newest 5% of the text.
# MAGIC
# MAGIC Install the `lnre-spark` wheel as a library of the cluster, or as a dependency of the
# MAGIC serverless environment. Do not install pyspark: the platform has its own.

# COMMAND ----------

dbutils.widgets.text("corpus", "", "Corpus: a table, or a path in a volume")
dbutils.widgets.text("text", "text", "Text column")
dbutils.widgets.text("size", "20000", "Words in the vocabulary")
dbutils.widgets.text("out", "", "Folder in a volume for the results (optional)")

# COMMAND ----------

import lnre_spark as lnre

out = dbutils.widgets.get("out")
corpus = lnre.Corpus.read(spark, dbutils.widgets.get("corpus"), text=dbutils.widgets.get("text"))
size = int(dbutils.widgets.get("size"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Which data is worth having?
# MAGIC Each study builds word lists from different parts of the corpus, and compares the share of
# MAGIC test tokens that they miss.

# COMMAND ----------

displayHTML(lnre.oov(corpus, size=size)._repr_html_())

# COMMAND ----------

# MAGIC %md
# MAGIC ## The list
# MAGIC The ranking is chosen on held-out text, and then applied to all of the corpus.

# COMMAND ----------

result = lnre.vocab(corpus, size=size)
displayHTML(result._repr_html_())

# COMMAND ----------

# MAGIC %md
# MAGIC The words that only just made it show what a longer list would buy.

# COMMAND ----------

display(result.ranking.where(f"rank between {size - 20} and {size}").orderBy("rank"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Keep the results
# MAGIC `vocab.txt` is ready for SRILM, KenLM and Kaldi.

# COMMAND ----------

if out:
    result.save(out)
