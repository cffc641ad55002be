"""Running an exported recipe on a frame, in each real engine."""

import os
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from psycopg import sql

ENGINES = ["duckdb", "sqlite", "postgres", "onnx"]


def run_export(recipe, frame, engine, postgres=None, **options):
    if engine == "onnx":
        return in_onnxruntime(recipe.export("onnx", **options), frame)
    query = recipe.export("sql", dialect=engine, **options)
    table = options.get("table", "data")
    if engine == "duckdb":
        with duckdb.connect(config={"threads": 1}) as connection:
            connection.register(table, frame)
            return fetched(connection.execute(query))
    if engine == "sqlite":
        with closing(sqlite3.connect(":memory:")) as connection:
            frame.to_sql(table, connection, index=False)
            return fetched(connection.execute(query))
    return in_postgres(postgres, query, frame, table)


def fetched(cursor):
    return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def in_postgres(connection, query, frame, table):
    types = {"f": "double precision", "i": "bigint", "M": "timestamp", "b": "boolean"}
    columns = sql.SQL(", ").join(
        sql.Identifier(name) + sql.SQL(" " + types.get(frame[name].dtype.kind, "text"))
        for name in frame
    )
    with connection.transaction(force_rollback=True), connection.cursor() as cursor:
        cursor.execute(sql.SQL("CREATE TABLE {} ({})").format(sql.Identifier(table), columns))
        with cursor.copy(sql.SQL("COPY {} FROM STDIN").format(sql.Identifier(table))) as copy:
            for row in frame.astype(object).where(frame.notna(), None).to_numpy():
                copy.write_row(row)
        return fetched(cursor.execute(query))


def unavailable(program):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{program} is not installed")


def in_onnxruntime(model, frame):
    try:
        import onnxruntime
    except ModuleNotFoundError:
        unavailable("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(model, options)
    feed = {}
    for wanted in session.get_inputs():
        column = frame[wanted.name]
        if column.dtype.kind == "M":
            column = (column - pd.Timestamp(0)) / pd.Timedelta(seconds=1)
        if wanted.type == "tensor(string)":
            feed[wanted.name] = np.array(["" if pd.isna(c) else str(c) for c in column], object)
        else:
            feed[wanted.name] = column.to_numpy(float)
    return pd.concat(map(pd.DataFrame, session.run(None, feed)), axis=1)


def assert_close(actual, expected):
    np.testing.assert_allclose(np.asarray(actual, float), np.asarray(expected), 1e-9, 1e-9)
