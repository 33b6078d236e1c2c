"""Frames whose content a test knows."""

import cv2
import numpy as np


def card(word, width=640, height=480):
    """A white card with one word in black, on a grey table."""
    frame = np.full((height, width, 3), 110, np.uint8)
    cv2.rectangle(frame, (width // 10, height // 4), (width * 9 // 10, height * 3 // 4), (255, 255, 255), -1)
    font, thickness = cv2.FONT_HERSHEY_DUPLEX, max(1, width // 100)
    scale = min(0.65 * width / cv2.getTextSize(word, font, 1, thickness)[0][0], height / 120)
    (text_width, text_height), _ = cv2.getTextSize(word, font, scale, thickness)
    origin = ((width - text_width) // 2, (height + text_height) // 2)
    cv2.putText(frame, word, origin, font, scale, (0, 0, 0), thickness, cv2.LINE_AA)
    return frame


def noise(seed, width=48, height=40):
    """A frame unlike any other."""
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), dtype=np.uint8)
