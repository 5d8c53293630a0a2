from tiltyard.models.prompt_sets import Answer, Prompt, PromptSet
from tiltyard.models.tokens import ApiToken
from tiltyard.models.uploads import Upload

__all__ = ["Answer", "ApiToken", "Prompt", "PromptSet", "Upload"]
