# A scheduled refresh on serverless compute:
#   databricks bundle deploy --var corpus=main.text.articles --var volume=/Volumes/main/text/lnre
bundle:
  name: lnre-spark

variables:
  corpus:
    description: A catalog table, or a path in a volume
  volume:
    description: A folder in a volume, for the store and the reports

artifacts:
  wheel:
    type: whl
    path: .
    build: python -m pip wheel --no-deps --wheel-dir dist .

resources:
  jobs:
    refresh:
      name: lnre refresh
      max_concurrent_runs: 1
      schedule:
        quartz_cron_expression: 0 0 5 ? * *  # 05:00 every day
        timezone_id: UTC
      tasks:
        - task_key: refresh
          environment_key: default
          max_retries: 1
          python_wheel_task:
            package_name: lnre_spark
            entry_point: task
            parameters:
              - refresh
              - ${var.corpus}
              - --store
              - ${var.volume}/store
              - --out
              - ${var.volume}/report
              - --size
              - "20000"
      environments:
        - environment_key: default
          spec:
            environment_version: "2"
            dependencies:
              - ./dist/*.whl

targets:
  dev:
    default: true
    mode: development  # deploys the schedule paused
  prod:
    mode: production
    workspace:
      root_path: /Workspace/Users/${workspace.current_user.userName}/.bundle/${bundle.name}/${bundle.target}
