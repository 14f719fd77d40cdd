"""fakesnow on loopback, with a route that loads a table from Parquet and one that counts logins."""

import gc
import sys

import pyarrow as pa
import uvicorn
from fakesnow import arrow
from fakesnow.server import app, shared_fs
from starlette.responses import JSONResponse

LOGINS = []
connect, as_struct = shared_fs.connect, arrow.timestamp_to_sf_struct
database = connect("PROJ", "MAIN")._duck_conn


def counted_login(*place, **options):
    """fakesnow has no ALTER SESSION."""
    LOGINS.append(place)
    return connect(*place, **options | {"nop_regexes": ["alter session"]})


def keeping_nulls(times):
    """fakesnow sends a NULL timestamp as 1970."""
    times = times.combine_chunks() if isinstance(times, pa.ChunkedArray) else times
    struct = as_struct(times)
    return pa.StructArray.from_arrays(struct.flatten(), fields=list(struct.type), mask=times.is_null())


async def run(request):
    """DuckDB's SQL, for the tests' own set-up."""
    rows = database.execute((await request.json())["sql"]).fetchall()
    return JSONResponse({"rows": [list(map(str, row)) for row in rows], "logins": len(LOGINS)})


if __name__ == "__main__":
    shared_fs.connect, arrow.timestamp_to_sf_struct = counted_login, keeping_nulls
    database.execute("set threads = 1")
    app.add_route("/stand-in", run, methods=["POST"])
    gc.freeze()
    gc.set_threshold(200_000, 20, 1000)
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), access_log=False)
