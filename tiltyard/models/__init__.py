from tiltyard.models.prompt_sets import Answer, Prompt, PromptRun
from tiltyard.models.uploads import Upload

__all__ = ["Answer", "Prompt", "PromptRun", "Upload"]
