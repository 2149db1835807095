import asyncio
import json
import os
from contextlib import aclosing

import pytest

from adapters.agent.home import Home
from adapters.agent.session import Session
from domain.agent.settings import merged
from tests.support.scripted_model import ScriptedModel

KEY = "dummy-key-0123456789"


class Recorder:
    """A user who keeps what they are told."""

    def __init__(self):
        self.said, self.thought, self.notices, self.results, self.asked = "", "", [], [], []
        self.allows, self.picks = True, None

    def say(self, text):
        self.said += text

    def think(self, text):
        self.thought += text

    def notice(self, text):
        self.notices.append(text)

    def calling(self, call, kind):
        pass

    def called(self, call, result, failed):
        self.results.append(result)

    def filled(self, used, size):
        pass

    async def permits(self, call, kind):
        self.asked.append(kind)
        return self.allows

    async def pick(self, server, models):
        self.asked.append(models)
        return self.picks


class Stage:
    """An agent's home whose only model, also for `auto`, is the scripted one."""

    def __init__(self, folder, model):
        self.model, self.user, self.key = model, Recorder(), KEY
        self.home, self.cwd = folder / "agent home", folder / "work"
        self.home.mkdir()
        self.cwd.mkdir()
        self.env = {"HARNESS_HOME": str(self.home), "HARNESS_TEST_KEY": KEY}
        self._settings = {"model": "test", "localServers": [model.url], "models": {"local": {"baseUrl": model.url}}}
        self.profile(baseUrl=model.url, model="tiny", apiKeyEnv="HARNESS_TEST_KEY", dialect="native")

    def set(self, **settings):
        self._settings = merged(self._settings, settings)
        (self.home / "settings.json").write_text(json.dumps(self._settings))

    def profile(self, **keys):
        self.set(models={"test": keys})

    def turns(self, *prompts, resume=None):
        async def run():
            async with aclosing(self.session):
                return [await self.session.turn(prompt) for prompt in prompts][-1]

        self.session = Session(Home({**os.environ, **self.env}), self.cwd, self.user, resume)
        return asyncio.run(run())

    def play(self, *steps):
        self.model.steps += steps
        return self.turns("Do the work")

    @property
    def transcript(self):
        return (self.home / f"data/sessions/{self.session.id}.jsonl").read_text()

    def stored(self, name):
        return json.loads((self.home / name).read_text())


@pytest.fixture
def model():
    with ScriptedModel() as server:
        yield server
        server.shutdown()


@pytest.fixture
def stage(tmp_path, model):
    return Stage(tmp_path, model)
