# Databricks notebook source
# MAGIC %md
# MAGIC # Models and productivity
# MAGIC Which LNRE model describes this corpus, and which word patterns keep producing new words?
# MAGIC
# MAGIC Install the `lnre-spark` wheel as a library of the cluster, or as a dependency of the
# MAGIC serverless environment. Do not install pyspark: the platform has its own.

# COMMAND ----------

dbutils.widgets.text("corpus", "", "Corpus: a table, or a path in a volume")
dbutils.widgets.text("text", "text", "Text column")
dbutils.widgets.text("classes", "^re,^un,ness$", "Word classes: regular expressions")
dbutils.widgets.text("out", "", "Folder in a volume for the results (optional)")

# COMMAND ----------

import lnre_spark as lnre

out = dbutils.widgets.get("out")
corpus = lnre.Corpus.read(spark, dbutils.widgets.get("corpus"), text=dbutils.widgets.get("text"))

# COMMAND ----------

# MAGIC %md
# MAGIC ## Fit a model
# MAGIC The document spectrum counts a word once per document, so that a topic's repeats do not hide
# MAGIC rare words. Use X² to compare models: on real text it rejects them all.

# COMMAND ----------

spectrum = corpus.spectra().document
fits = {name: lnre.fit(spectrum, name) for name in ("zm", "fzm", "gigp", "lognormal")}
best = min(fits.values(), key=lambda each: each.goodness_of_fit.X2)
displayHTML(best._repr_html_())

# COMMAND ----------

lnre.plot_spectra({"observed": spectrum, **fits}, m_max=10)

# COMMAND ----------

# MAGIC %md
# MAGIC ## Compare word classes
# MAGIC A frequent class has more types just because it has more tokens, so classes are compared at
# MAGIC equal size.

# COMMAND ----------

patterns = dbutils.widgets.get("classes").split(",")
result = lnre.productivity(corpus, {pattern: pattern for pattern in patterns})
displayHTML(result._repr_html_())

# COMMAND ----------

# MAGIC %md
# MAGIC ## Keep the results

# COMMAND ----------

if out:
    result.save(out)
