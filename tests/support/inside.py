"""Views into a stream's private state, for parity and invariant tests."""

import torch

from longwatch.engine._base.steps import finish
from longwatch.engine._reading.dialogue import Question, fit_dialogue
from longwatch.engine._reading.reading import Reading
from support.cards import noise


def feed(stream, start, stop):
    for index in range(start, stop):
        stream.add_frame(noise(index), index)
    return stream


def question_tokens(stream, text):
    backbone = stream._state.model.backbone
    token_ids, _ = fit_dialogue(backbone, Question(text, 1, (), "", False), 2048)
    return backbone.after_video(backbone.text_tokens(token_ids))


@torch.inference_mode()
def first_logits(stream, text):
    tokens = question_tokens(stream, text)
    return finish(Reading(stream._state, len(tokens)).read(tokens))


def held(stream):
    """A copy of everything in the KV memory."""
    memory = stream._state.memory
    length = memory.cursor.length
    buffers = (memory.keys, memory.values, memory.positions)
    return [buffer[:, :, :length].clone() for buffer in buffers] + [memory.origins[:, :length].clone()]


def assert_same_memory(actual, expected, tolerance=0.0):
    torch.testing.assert_close(actual, expected, atol=tolerance, rtol=0)


def record_prefills(monkeypatch, engine):
    """The embeddings, positions and unrotated keys of all that goes through the decoder from now on."""
    decoder, records = engine._model.decoder, []
    forward = decoder.forward

    def recording(embeddings, positions, attention, deepstack=None):
        keys = []

        def spy(layer, projection):
            keys.append(projection.unrotated_keys.clone())
            return attention(layer, projection)

        hidden = yield from forward(embeddings, positions, spy, deepstack)
        records.append({"embeddings": embeddings, "positions": positions, "keys": torch.stack(keys)})
        return hidden

    monkeypatch.setattr(decoder, "forward", recording)
    return records


def rotate(vectors, cos, sin):
    """The textbook rotation, with transformers' tables."""
    first, second = vectors.chunk(2, -1)
    return vectors * cos + torch.cat([-second, first], -1) * sin


def at_once(result):
    """Steps that only give this result."""
    yield None
    return result
