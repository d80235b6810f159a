def stage():
    yield {}
