"""Prompts offered to a voter who has none in mind."""

from arena.text.hashing import prompt_hash

STARTERS = {
    "Explain": [
        "Why is the sky blue at noon and red at dusk? Explain it to a ten-year-old.",
        "What does a 95% confidence interval mean, and what does it not mean?",
        "Why do bridges have expansion joints?",
    ],
    "Write": [
        "Write a four-line poem about a lighthouse keeper's day off.",
        "Write a short, kind message that declines a wedding invitation.",
        "Tell a story in exactly three sentences about a lost key.",
    ],
    "Code": [
        "Write a Python function that merges overlapping intervals, with two tests.",
        "Write an SQL query that finds each customer's second most recent order.",
        "How do I undo my last git commit but keep its changes?",
    ],
    "Reason": [
        "A tank fills in 6 hours and drains in 9. With both pipes open, how long does it take to fill?",
        "I roll two dice and tell you that one shows a six. What is the chance that both do?",
        "Plan three dinners that use up half a cabbage, six eggs and some rice.",
    ],
}
STARTER_HASHES = [prompt_hash(prompt) for prompts in STARTERS.values() for prompt in prompts]
