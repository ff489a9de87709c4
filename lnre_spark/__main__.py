from lnre_spark.cli.main import command

command()
